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
		p := locked.PackageAt(key)
		sum, _ := pkgspec.ParseSHA512(p.Digest)
		archives = append(archives, source.Archive{
			Name: pkglock.Label(p), Hash: crypto.SHA512, Sum: hex.EncodeToString(sum), Limit: maxTarballSize,
			Path: s.tarballPath(p.Digest),
			Fetch: func(ctx context.Context) error {
				tarball, err := s.openTarball(ctx, p)
				if err != nil {
					return err
				}
				return tarball.Close()
			},
		})
	}
	return archives, nil
}
