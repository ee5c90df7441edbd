package supply

import (
	"context"

	"mcpm/providers/oci"
	"mcpm/providers/pypi"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/lock"
)

// Images returns the source of OCI images as its concrete type, for the methods that [Kind] lacks.
func (s *Sources) Images() *oci.Source { return s.kinds["oci"].(*oci.Source) }

// FindRuntime returns the interpreter and the tree for a package that the interpreter on the PATH cannot run. Both are
// empty if the interpreter on the PATH fits, or if no other is installed.
func (s *Sources) FindRuntime(ctx context.Context, pinned lock.Pinned) (program, tree string) {
	if python, ok := s.kinds[sourceOf(pinned.Pin).Kind].(*pypi.Source); ok {
		return python.FindPython(ctx, pinned.Pin, pinned.Files)
	}
	return "", ""
}

// ImagePresent reports whether the container engine still has a server's image, which the user may have pruned. It
// returns true for a server that uses no engine.
func (s *Sources) ImagePresent(ctx context.Context, trees *store.Store, server state.Server) bool {
	return !server.RunsUnderEngine() || s.Images().Present(ctx, trees.Path(server.Package.Tree))
}

// Install puts a server's tree into the store, and its image into the container engine if it uses one. It calls
// finish on the unpacked tree before the tree becomes read-only.
func (s *Sources) Install(
	ctx context.Context, trees *store.Store, server state.Server, files lock.Files, progress source.Progress,
	finish func(dir string) error,
) error {
	pkg := server.Package
	kind, err := s.Kind(pkg.Pin)
	if err != nil {
		return err
	}
	unpack := kind.Install
	if pkg.Unpacked {
		unpack = s.Images().Unpack
	}
	install := func() error {
		return trees.Install(pkg.Tree, files, func(dir string) error {
			if err := unpack(ctx, pkg.Pin, files, dir, progress); err != nil {
				return err
			}
			return finish(dir)
		})
	}
	if err := install(); err != nil || !server.RunsUnderEngine() {
		return err
	}
	// The engine names an image differently when it loads it from an archive than when it pulls it. If the name
	// recorded in the tree is no longer the engine's, the tree is installed again.
	if nameMatches, err := s.Images().Restore(ctx, pkg.Pin, files, trees.Path(pkg.Tree)); err != nil || nameMatches {
		return err
	}
	if err := trees.MarkUninstalled(pkg.Tree); err != nil {
		return err
	}
	return install()
}

// Archives lists the archives that are needed to install a pin on the given platforms.
func (s *Sources) Archives(pinned lock.Pinned, platforms ...source.Platform) ([]source.Archive, error) {
	kind, err := s.Kind(pinned.Pin)
	if err != nil {
		return nil, err
	}
	return kind.Archives(pinned.Pin, pinned.Files, platforms)
}
