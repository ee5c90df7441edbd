package npm

import (
	"context"
	"crypto"
	"encoding/hex"
	"slices"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Archives lists the tarballs of a tree. For Linux, that is with either libc.
func (s *Source) Archives(pin lock.Pin, files lock.Files, platforms []source.Platform) ([]source.Archive, error) {
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	var archives []source.Archive
	for _, key := range locked.keys() {
		if entry := locked[key]; entry.InBundle || !slices.ContainsFunc(platforms, entry.includeWithAnyLibc) {
			continue
		}
		p := locked.pkg(key)
		sum, _ := parseSHA512(p.Digest)
		archives = append(archives, source.Archive{
			Name: label(p), Hash: crypto.SHA512, Sum: hex.EncodeToString(sum), Limit: maxTarballSize,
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
