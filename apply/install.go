package apply

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"mcpm/plan"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// installers bounds how many trees are unpacked at once.
const installers = 4

func (s *Session) install(ctx context.Context, installs []plan.Install, record state.Record) error {
	if err := s.rescueReplaced(record); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(installers)
	begun := map[string]bool{}
	for _, install := range installs {
		if !begun[install.Tree] {
			begun[install.Tree] = true
			group.Go(func() error { return installTree(ctx, s.workspace, install, record) })
		}
	}
	return group.Wait()
}

// rescueReplaced comes while the applied record still says whose data is in the trees that the next one drops.
func (s *Session) rescueReplaced(next state.Record) error {
	applied, _ := s.workspace.Checkout.Record() // One that cannot be read names no tree.
	for name, server := range applied.Servers {
		stays := next.Servers[name].Package
		if server.Package != nil && server.Package.Tree != "" && (stays == nil || stays.Tree != server.Package.Tree) {
			if err := rescue(s.workspace.Home, name, server.Package.Tree); err != nil {
				return err
			}
		}
	}
	return nil
}

func rescue(home state.Home, server, tree string) error {
	if _, err := home.Rescue(tree); err != nil {
		return remedy.With(fmt.Errorf("cannot keep what %s has saved in the store, so nothing was changed: %w",
			addr.Server(server), err),
			"Check the free space and permissions of %s", home)
	}
	return nil
}

func installTree(ctx context.Context, workspace *plan.Workspace, install plan.Install, record state.Record) error {
	server := addr.Server(install.Server)
	report, done := workspace.Track("installing " + server.String())
	defer done()
	if err := rescue(workspace.Home, install.Server, install.Tree); err != nil {
		return err
	}
	err := workspace.Supply.Install(ctx, workspace.Home.Store(), record.Servers[install.Server], install.Pinned.Files,
		report, func(dir string) error {
			return runScripts(ctx, workspace, install, record, dir)
		})
	if mismatch, ok := errors.AsType[*source.DigestError](err); ok {
		return finding.Refusal(finding.DigestMismatch, server, mismatch.Error(),
			"These are not the bytes that were reviewed, so nothing was changed. "+
				"Check your registry or mirror, or pin another version.")
	}
	if err != nil {
		return fmt.Errorf("cannot install %s, so nothing was changed: %w", server, err)
	}
	return nil
}
