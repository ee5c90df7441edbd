package supply

import (
	"context"

	"mcpm/providers/oci"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/lock"
)

// Images returns the source of images, which can be installed in two ways.
func (s *Sources) Images() *oci.Source { return s.kinds["oci"].(*oci.Source) }

// Complete reports whether all that a server relies on outside the store is there: an engine's image can be pruned.
func (s *Sources) Complete(ctx context.Context, trees *store.Store, server state.Server) bool {
	return !server.UnderEngine() || s.Images().Present(ctx, trees.Path(server.Package.Tree))
}

// Install puts a server's tree into the store and makes it complete. It calls
// finish on the unpacked tree before that is sealed.
func (s *Sources) Install(
	ctx context.Context, trees *store.Store, server state.Server, files lock.Files, progress source.Progress,
	finish func(dir string) error,
) error {
	pkg := server.Package
	kind, err := s.Kind(pkg.Pin)
	if err != nil {
		return err
	}
	fill := kind.Install
	if pkg.Unpacked {
		fill = s.Images().Unpack
	}
	install := func() error {
		return trees.Install(pkg.Tree, files, func(dir string) error {
			if err := fill(ctx, pkg.Pin, files, dir, progress); err != nil {
				return err
			}
			return finish(dir)
		})
	}
	if err := install(); err != nil || !server.UnderEngine() {
		return err
	}
	// An image that was pulled may come back by being loaded, and the other way round.
	if same, err := s.Images().Restore(ctx, pkg.Pin, files, trees.Path(pkg.Tree)); err != nil || same {
		return err
	}
	if err := trees.Discard(pkg.Tree); err != nil {
		return err
	}
	return install()
}

// Archives lists the files that a pin is installed from on the platforms.
func (s *Sources) Archives(pinned lock.Pinned, platforms ...source.Platform) ([]source.Archive, error) {
	kind, err := s.Kind(pinned.Pin)
	if err != nil {
		return nil, err
	}
	return kind.Archives(pinned.Pin, pinned.Files, platforms)
}
