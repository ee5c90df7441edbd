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

// Reason says why a tree is kept.
type Reason string

// The reasons. Their values appear in the JSON output, and a tree is listed with the first reason that applies.
const (
	Applied     Reason = "applied"
	Interrupted Reason = "interrupted"
	Rollback    Reason = "rollback"
	Running     Reason = "running"
)

// KeptTree is a tree that is still needed.
type KeptTree struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
	// Checkout is one of the checkouts that need the tree. It is empty if only a running server does.
	Checkout string `json:"checkout,omitempty"`
}

// neededItems lists everything that the applied records refer to.
type neededItems struct {
	// trees maps the store key of each needed tree to the reason for keeping it.
	trees map[string]KeptTree
	// files holds the paths of captures, archives and evidence.
	files map[string]bool
	// keepAllArchives is true if the archives of some needed tree could not be determined.
	keepAllArchives bool
}

func newNeededItems() neededItems {
	return neededItems{trees: map[string]KeptTree{}, files: map[string]bool{}}
}

// visitCheckout marks the items that a checkout needs, and frees the checkout's leftover files.
func (c *collector) visitCheckout(checkout txn.Retained) {
	if record := checkout.Applied; record.Applied() && record.Abandoned() {
		c.MissingCheckouts = append(c.MissingCheckouts, MissingCheckout{Root: record.Root, Stack: record.Stack})
	}
	c.markNeeded(Applied, checkout.Applied)
	c.markNeeded(Interrupted, checkout.Interrupted...)
	// While the journal of an interrupted apply exists, the temporary files must stay, because recovery uses them to
	// tell which writes never happened.
	noJournal := !disk.Exists(checkout.Journal)
	if !noJournal || !c.freeRollback(checkout) {
		c.markNeeded(Rollback, checkout.Rollback...)
	}
	if noJournal {
		c.shrinkCopies(checkout)
		c.sweep(checkout.Dir, func(path string, entry fs.DirEntry) (Kind, bool) {
			return Leftover, disk.IsStaged(path) && isStale(entry)
		})
	}
}

// freeRollback frees the rollback journal of a checkout that was destroyed and then deleted, since nobody can run a
// rollback there. It reports whether the journal was freed.
func (c *collector) freeRollback(checkout txn.Retained) bool {
	gone := slices.ContainsFunc(checkout.Rollback, func(record state.Record) bool {
		return record.Applied() && record.Abandoned()
	})
	if !gone || checkout.Applied.Applied() || !c.hasNoSymlink(checkout.Dir) {
		return false
	}
	err := c.free(RollbackJournal, checkout.Undo, func() error { return disk.Remove(checkout.Undo) })
	c.recordFailure(checkout.Undo, err)
	return err == nil
}

// markNeeded marks every tree and file that the records refer to as needed for the given reason.
func (c *collector) markNeeded(reason Reason, records ...state.Record) {
	precedence := []Reason{Applied, Interrupted, Rollback}
	for _, record := range records {
		for _, skill := range record.Skills {
			c.files[c.ws.Home.SkillPath(skill.Pin)], c.files[c.ws.Sources.EvidencePath(skill.Pin)] = true, true
		}
		for _, server := range record.Servers {
			c.files[c.ws.Home.ToolsPath(server.Tools)] = true
			pkg := server.Package
			if pkg == nil {
				continue
			}
			// Disabled servers are included, so that they can be enabled without a network.
			c.files[c.ws.Sources.EvidencePath(pkg.Pin)] = true
			if pkg.Tree == "" {
				continue
			}
			earlier, known := c.trees[pkg.Tree]
			if !known {
				c.markArchivesNeeded(pkg)
			}
			if !known || slices.Index(precedence, reason) < slices.Index(precedence, earlier.Reason) {
				c.trees[pkg.Tree] = KeptTree{Reason: reason, Checkout: record.Root}
			}
		}
	}
}

// markArchivesNeeded keeps the archives that are needed to repair a tree offline.
func (c *collector) markArchivesNeeded(pkg *state.Package) {
	files, err := c.ws.Home.Store().Files(pkg.Tree)
	if errors.Is(err, store.ErrMissing) {
		return
	}
	var archives []source.Archive
	if err == nil {
		archives, err = c.ws.Sources.Archives(lock.Pinned{Pin: pkg.Pin, Files: files}, source.ThisPlatform())
	}
	c.keepAllArchives = c.keepAllArchives || err != nil
	for ; len(archives) > 0; archives = archives[1:] {
		c.files[archives[0].Path] = true
		if archives[0].Parts != nil {
			parts, _ := archives[0].Parts() // If the archive is missing, its parts are useless.
			archives = append(archives, parts...)
		}
	}
}
