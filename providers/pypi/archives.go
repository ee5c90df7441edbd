package pypi

import (
	"context"
	"crypto"
	"slices"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Archives lists the wheels that a tree needs on the given platforms, for every version of Python.
func (s *Source) Archives(pin lock.Pin, files lock.Files, platforms []source.Platform) ([]source.Archive, error) {
	locked, _, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	var archives []source.Archive
	for _, m := range locked.Members {
		for _, w := range m.Wheels {
			if !slices.ContainsFunc(platforms, w.MayRunOn) {
				continue
			}
			archives = append(archives, source.Archive{
				Name: w.Filename, Hash: crypto.SHA256, Sum: w.SHA256, Limit: maxWheelSize, Path: s.wheelPath(w),
				Fetch: func(ctx context.Context) error {
					opened, _, err := s.openWheel(ctx, m.Name, w)
					if err != nil {
						return err
					}
					return opened.Close()
				},
			})
		}
	}
	return archives, nil
}
