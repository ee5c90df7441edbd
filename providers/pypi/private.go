package pypi

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/fetch"
	"mcpm/providers/source"
	"mcpm/spec/lazy"
)

// publicLayout matches the paths at which PyPI stores files. Many mirrors use the same paths.
var publicLayout = lazy.Regexp(`/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{60}/`)

// Private returns the packages whose names must not be sent to a public service. A package is private if no index
// has it, if it comes from an extra index, or if it was uploaded directly to a mirror of PyPI. A package whose
// files are at PyPI's own paths is always public.
func (s *Source) Private(ctx context.Context, packages []source.Package) ([]source.Package, error) {
	configured, err := s.connect(ctx)
	if err != nil {
		return nil, fetch.Unavailable(err)
	}
	projects := make([]*project, len(packages))
	unknown := make([]bool, len(packages))
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, p := range packages {
		group.Go(func() error {
			found, err := s.project(ctx, p.Name)
			if err == nil && len(found.releases) > 0 {
				projects[i] = found
			}
			if errors.Is(err, errNoProject) {
				unknown[i] = true
				return nil
			}
			return err
		})
	}
	// A failed lookup is ignored if the user has a single index, so that advisories can still be checked while that index
	// is down.
	if err := group.Wait(); err != nil && len(configured.addresses) > 1 {
		return nil, fetch.Unavailable(err)
	}
	hasPublicPaths := func(p *project) bool { return publicLayout().MatchString(p.releases[0][0].address.Path) }
	mirrorsPyPI := slices.ContainsFunc(projects, func(p *project) bool {
		return p != nil && !p.fromExtraIndex && hasPublicPaths(p)
	})
	var private []source.Package
	for i, p := range projects {
		if unknown[i] || p != nil && !hasPublicPaths(p) && (p.fromExtraIndex || mirrorsPyPI) {
			private = append(private, packages[i])
		}
	}
	return private, nil
}
