package plan

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"mcpm/plan/inventory"
	"mcpm/plan/pinning"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Around returns the workspace of the nearest stack, or else of the repository
// that holds dir, for the commands that need no stack.
func (h Host) Around(dir string) *Workspace {
	checkout := repo.Enclosing(dir)
	// A stack above the repository is another project's.
	if w, err := h.Find(dir); err == nil && w.HasStack() && (!checkout.Git || w.Repo.Top == checkout.Top) {
		return w
	}
	return h.At(checkout.Top)
}

// HasStack reports whether the workspace has a stack file.
func (w *Workspace) HasStack() bool { return disk.Exists(filepath.Join(w.Root(), stack.FileName)) }

// InventoryOptions say what an inventory reads beside the checkout.
type InventoryOptions struct {
	Home    bool
	Configs []string
	// List is a file of approved servers that takes the stack's place.
	List string
	Vars map[string]string
}

// Inventory lists and judges the servers that are configured.
func (w *Workspace) Inventory(ctx context.Context, options InventoryOptions) (inventory.Report, error) {
	where := inventory.Options{Machine: w.Machine, Root: w.Root(), Home: options.Home}
	judge := inventory.Judge{Root: w.Root()}
	var err error
	if options.List != "" {
		judge.Approved, err = inventory.ReadApproved(options.List)
		if err != nil {
			return inventory.Report{}, err
		}
	} else if w.HasStack() {
		config, err := w.Load(ctx, options.Vars)
		if err != nil {
			return inventory.Report{}, err
		}
		judge.Approved, where.Also = inventory.OfStack(config.Stack, w.Expand, config.Rules.Shielded), w.MovedFiles(config.Clients, options.Home)
		w.addWritten(judge.Approved, config)
		if options.Home {
			judge.Approved.Others, _ = w.Home.Records(w.Root()) // The entries of a damaged record count as unapproved.
		}
	}
	for _, path := range options.Configs {
		path, err = filepath.Abs(path)
		if err != nil || !disk.Exists(path) {
			return inventory.Report{}, remedy.With(fmt.Errorf("there is no file %s", path),
				"Give --config the path of a client's file")
		}
		where.Also = append(where.Also, clients.Source{Path: path})
	}
	report := judge.Report(inventory.Take(where))
	report.FormatVersion, report.IncludesHome = ReportVersion, options.Home
	return report, nil
}

// addWritten approves the entries that follow from the lock. A lock that cannot be used approves none.
func (w *Workspace) addWritten(approved *inventory.Approved, config Config) {
	current, err := pinning.Read(w.Repo, w.Root(), false)
	if err != nil {
		return
	}
	// Sandboxes change no entry, and finding out what the machine has of them starts a process.
	unconfined := *config.Stack
	unconfined.Confines = nil
	config.Stack, config.defaults = &unconfined, &unconfined
	desired, _ := w.desire(config, current.Set())
	for _, file := range desired.Record.Files {
		for name, entry := range file.Entries {
			at := slices.IndexFunc(approved.Declared, func(origin inventory.Origin) bool {
				return origin.Server == entry.ServerName(name)
			})
			if at >= 0 && !clients.IsHook(name) {
				approved.Declared[at].Written = append(approved.Declared[at].Written, entry.Value)
			}
		}
	}
}

// Expand fills in the paths of a text.
func (w *Workspace) Expand(text stack.Text) string { return (&translation{Workspace: w}).expand(text) }

// MovedFiles returns the files that the stack gives its clients in place of the usual ones.
func (w *Workspace) MovedFiles(all []stack.Client, personal bool) []clients.Source {
	var sources []clients.Source
	for _, declared := range all {
		if declared.Path == "" || declared.PathIsLocal && !personal {
			continue
		}
		client, _ := clients.Lookup(declared.ID)
		path := filepath.Clean(w.Expand(declared.Path))
		if !filepath.IsAbs(path) {
			path = filepath.Join(w.Root(), path)
		}
		source := client.SourceAt(declared.Scope, path)
		source.Scope = stack.ScopeProject
		if declared.PathIsLocal {
			source.Scope = stack.ScopeUser
		}
		sources = append(sources, source)
	}
	return sources
}
