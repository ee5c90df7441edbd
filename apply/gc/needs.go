package gc

import (
	"errors"
	"io/fs"
	"slices"

	"mcpm/apply/txn"

	"mcpm/providers/disk"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/lock"
)

// Reason is why a tree stays.
type Reason string

// The reasons, as the JSON has them. A tree is listed with the first that holds.
const (
	Applied     Reason = "applied"
	Interrupted Reason = "interrupted"
	Rollback    Reason = "rollback"
	Running     Reason = "running"
)

// Kept is a tree that stays.
type Kept struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
	// Checkout is one that needs it; a running server has none.
	Checkout string `json:"checkout,omitempty"`
}

// needs is what the records call for.
type needs struct {
	// trees is by key.
	trees map[string]Kept
	// files holds the paths of captures, archives and evidence.
	files map[string]bool
	// allArchives says that it is unknown which ones some tree was made from.
	allArchives bool
}

func newNeeds() needs { return needs{trees: map[string]Kept{}, files: map[string]bool{}} }

// visit notes what a checkout needs, and frees what it has left over.
func (c *collector) visit(checkout txn.Retained) {
	if record := checkout.Applied; record.Applied() && record.Abandoned() {
		c.Gone = append(c.Gone, Gone{Root: record.Root, Stack: record.Stack})
	}
	c.need(Applied, checkout.Applied)
	c.need(Interrupted, checkout.Interrupted...)
	// While a journal is open, a staged file is how it is known that a write never happened.
	settled := !disk.Exists(checkout.Journal)
	if !settled || !c.forgetRollback(checkout) {
		c.need(Rollback, checkout.Rollback...)
	}
	if settled {
		c.shrinkCopies(checkout)
		c.sweep(checkout.Dir, func(path string, found fs.DirEntry) (Kind, bool) {
			return Leftover, disk.IsStaged(path) && isStale(found)
		})
	}
}

// forgetRollback frees the way back from the destroy of a checkout that is gone, where no one can ask for it.
func (c *collector) forgetRollback(checkout txn.Retained) bool {
	gone := slices.ContainsFunc(checkout.Rollback, func(record state.Record) bool {
		return record.Applied() && record.Abandoned()
	})
	if !gone || checkout.Applied.Applied() || !c.reachable(checkout.Dir) {
		return false
	}
	err := c.free(Undo, checkout.Undo, func() error { return disk.Remove(checkout.Undo) })
	c.fail(checkout.Undo, err)
	return err == nil
}

func (c *collector) need(reason Reason, records ...state.Record) {
	precedence := []Reason{Applied, Interrupted, Rollback}
	for _, record := range records {
		for _, server := range record.Servers {
			c.files[c.ws.Home.ToolsPath(server.Tools)] = true
			pkg := server.Package
			if pkg == nil {
				continue
			}
			// A server that is switched off keeps its tree, since switching it on needs no network.
			c.files[c.ws.Sources.EvidencePath(pkg.Pin)] = true
			if pkg.Tree == "" {
				continue
			}
			earlier, known := c.trees[pkg.Tree]
			if !known {
				c.needArchives(pkg)
			}
			if !known || slices.Index(precedence, reason) < slices.Index(precedence, earlier.Reason) {
				c.trees[pkg.Tree] = Kept{Reason: reason, Checkout: record.Root}
			}
		}
	}
}

// needArchives keeps what it takes to repair a tree with no network.
func (c *collector) needArchives(pkg *state.Package) {
	files, err := c.ws.Home.Store().Files(pkg.Tree)
	if errors.Is(err, store.ErrMissing) {
		return
	}
	var archives []source.Archive
	if err == nil {
		archives, err = c.ws.Sources.Archives(lock.Pinned{Pin: pkg.Pin, Files: files}, source.ThisPlatform())
	}
	c.allArchives = c.allArchives || err != nil
	for ; len(archives) > 0; archives = archives[1:] {
		c.files[archives[0].Path] = true
		if archives[0].Parts != nil {
			parts, _ := archives[0].Parts() // Without the archive, its parts are of no use.
			archives = append(archives, parts...)
		}
	}
}
