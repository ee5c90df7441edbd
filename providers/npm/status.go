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

// PackageStatuses asks the registry about each package in the tree that is not bundled. Offline, it uses the cached
// answers.
func (s *Source) PackageStatuses(ctx context.Context, pin lock.Pin, files lock.Files) ([]source.PackageStatus, error) {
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
	statuses := make([]source.PackageStatus, len(packages))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPackages)
	for i, p := range packages {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			statuses[i], err = s.status(ctx, p, sourcePrefix+p.Name == pin.Source && p.Version == pin.Version)
			statuses[i].Differs = differences[pkglock.Label(p)]
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fetch.Unavailable(err)
	}
	return statuses, nil
}

// status returns what the registry says about one release now. isServer is true for the server's own package, whose
// status also gets its description and its name in the MCP registry.
func (s *Source) status(ctx context.Context, p source.Package, isServer bool) (source.PackageStatus, error) {
	status := source.PackageStatus{Name: p.Name, Version: p.Version}
	record, err := s.packument(ctx, p.Name)
	if fetch.Status(err) == http.StatusNotFound || err == nil && record.Versions[p.Version] == nil {
		status.Gone = true
		return status, nil
	}
	if err != nil {
		return status, err
	}
	m := record.Versions[p.Version]
	status.Released = record.released(p.Version)
	if m.isDeprecated() {
		status.Withdrawn, status.Notice = "deprecated", lenient.DecodeOrZero[string](m.Deprecated)
	}
	if isServer {
		status.ServerName, status.Description = m.ServerName, m.Description
	}
	if err := s.checkAnnounced(ctx, p, m.announcedDigest()); !errors.As(err, &status.Mismatch) {
		return status, err
	}
	return status, nil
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
