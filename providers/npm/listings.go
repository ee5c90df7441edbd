package npm

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/fetch"
	"mcpm/providers/npm/lenient"
	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

var _ source.EvidenceSource = (*Source)(nil)

// Ecosystem returns npm's name in OSV.
func (s *Source) Ecosystem() string { return "npm" }

// Listings asks the registry about each package in the tree that is not bundled. Offline, it uses the cached answers.
func (s *Source) Listings(ctx context.Context, pin lock.Pin, files lock.Files) ([]source.Listing, error) {
	packages, err := s.Packages(pin, files)
	if err != nil {
		return nil, err
	}
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	differences, err := s.compareWithRegistry(ctx, locked, pin.Overrides)
	if err != nil {
		return nil, fetch.Unavailable(err)
	}
	packages = slices.DeleteFunc(packages, func(p source.Package) bool { return p.Digest == "" })
	listings := make([]source.Listing, len(packages))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPackages)
	for i, p := range packages {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			listings[i], err = s.listing(ctx, p, sourcePrefix+p.Name == pin.Source && p.Version == pin.Version)
			listings[i].Differs = differences[pkglock.Label(p)]
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fetch.Unavailable(err)
	}
	return listings, nil
}

func (s *Source) listing(ctx context.Context, p source.Package, isServer bool) (source.Listing, error) {
	listing := source.Listing{Name: p.Name, Version: p.Version}
	record, err := s.packument(ctx, p.Name)
	if fetch.Status(err) == http.StatusNotFound || err == nil && record.Versions[p.Version] == nil {
		listing.Gone = true
		return listing, nil
	}
	if err != nil {
		return listing, err
	}
	m := record.Versions[p.Version]
	listing.Released = record.released(p.Version)
	if m.isDeprecated() {
		listing.Withdrawn, listing.Notice = "deprecated", lenient.DecodeOrZero[string](m.Deprecated)
	}
	if isServer {
		listing.ServerName, listing.Description = m.ServerName, m.Description
	}
	if err := s.checkAnnounced(ctx, p, m.announcedDigest()); !errors.As(err, &listing.Mismatch) {
		return listing, err
	}
	return listing, nil
}

// checkAnnounced returns a [*source.DigestError] if the digest that the registry announces does not match p. If
// that digest is a SHA-1, the check has to read the tarball.
func (s *Source) checkAnnounced(ctx context.Context, p source.Package, announced string) error {
	locked := p.Digest
	if strings.HasPrefix(announced, pkgspec.SHA1Prefix) {
		tarball, err := s.openTarball(ctx, p)
		if err != nil {
			return err
		}
		defer tarball.Close()
		locked, err = digestOf(tarball, announced)
		if err != nil {
			return err
		}
	}
	if announced != "" && announced != locked {
		return &source.DigestError{Package: pkglock.Label(p), Locked: p.Digest, Got: announced}
	}
	return nil
}
