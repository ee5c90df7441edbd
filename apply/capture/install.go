package capture

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// maxParallelInstalls limits how many trees are unpacked at once.
const maxParallelInstalls = 4

// Install puts dependency trees into the store. Nothing uses a tree until an applied record refers to it.
func Install(ctx context.Context, ws *workspace.Workspace, installs []change.Install, record state.Record) error {
	if err := rescueReplaced(ws, record); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallelInstalls)
	started := map[string]bool{}
	for _, install := range installs {
		if !started[install.Tree] {
			started[install.Tree] = true
			group.Go(func() error { return installTree(ctx, ws, install, record) })
		}
	}
	return group.Wait()
}

// rescueReplaced saves the files that servers have written into the trees that the next record no longer uses. It
// must run before the applied record is replaced, because only that record links each tree to its server.
func rescueReplaced(ws *workspace.Workspace, next state.Record) error {
	applied, _ := ws.Checkout.Record() // An unreadable record is treated as having no trees.
	for name, server := range applied.Servers {
		nextPackage := next.Servers[name].Package
		if server.Package != nil && server.Package.Tree != "" &&
			(nextPackage == nil || nextPackage.Tree != server.Package.Tree) {
			if err := rescueSavedFiles(ws.Home, name, server.Package.Tree); err != nil {
				return err
			}
		}
	}
	return nil
}

// rescueSavedFiles moves the files that a server has written into its tree to a folder where they are kept.
func rescueSavedFiles(home state.Home, server, tree string) error {
	if _, err := home.Rescue(tree); err != nil {
		return disk.Advise(fmt.Errorf("cannot keep what %s has saved in the store, so nothing was changed: %w",
			addr.Server(server), err))
	}
	return nil
}

// installTree downloads and unpacks one server's tree, and runs the install scripts that the stack allows.
func installTree(ctx context.Context, ws *workspace.Workspace, install change.Install, record state.Record) error {
	server := addr.Server(install.Server)
	report, done := ws.Track("installing " + server.String())
	defer done()
	if err := rescueSavedFiles(ws.Home, install.Server, install.Tree); err != nil {
		return err
	}
	err := ws.Sources.Install(ctx, ws.Home.Store(), record.Servers[install.Server], install.Pinned.Files,
		report, func(dir string) error {
			return runScripts(ctx, ws, install, record, dir)
		})
	if mismatch, ok := errors.AsType[*source.DigestError](err); ok {
		return finding.Refusal(finding.DigestMismatch, server, mismatch.Error(),
			"These are not the bytes that were reviewed, so nothing was changed. "+mismatch.Advice(install.Pinned.Pin))
	}
	if err != nil {
		return fmt.Errorf("cannot install %s, so nothing was changed: %w", server, err)
	}
	return nil
}
