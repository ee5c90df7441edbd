package npm

import (
	"context"
	"crypto"
	"encoding/hex"
	"slices"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Archives lists the tarballs that a tree needs on the given platforms. For Linux it includes both glibc and musl.
func (s *Source) Archives(pin lock.Pin, files lock.Files, platforms []source.Platform) ([]source.Archive, error) {
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	var archives []source.Archive
	for _, key := range locked.Keys() {
		if entry := locked[key]; entry.InBundle || !slices.ContainsFunc(platforms, entry.IncludeWithAnyLibc) {
			continue
		}
		pkg := locked.PackageAt(key)
		sum, _ := pkgspec.ParseSHA512(pkg.Digest)
		archives = append(archives, source.Archive{
			Name: pkglock.Label(pkg), Hash: crypto.SHA512, Sum: hex.EncodeToString(sum), Limit: maxTarballSize,
			Path: s.tarballPath(pkg.Digest),
			Fetch: func(ctx context.Context) error {
				tarball, err := s.openTarball(ctx, pkg)
				if err != nil {
					return err
				}
				return tarball.Close()
			},
		})
	}
	return archives, nil
}
