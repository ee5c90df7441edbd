package pypi

import (
	"context"
	"crypto"
	"slices"
	"strings"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Archives lists the wheels of a tree, for every version of Python.
func (s *Source) Archives(pin lock.Pin, files lock.Files, platforms []source.Platform) ([]source.Archive, error) {
	locked, _, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	var archives []source.Archive
	for _, m := range locked.members {
		for _, w := range m.wheels {
			if !slices.ContainsFunc(platforms, w.mayServe) {
				continue
			}
			archives = append(archives, source.Archive{
				Name: w.filename, Hash: crypto.SHA256, Sum: w.sha256, Limit: maxWheelSize, Path: s.wheelPath(w),
				Fetch: func(ctx context.Context) error {
					opened, _, err := s.openWheel(ctx, m.name, w)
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

// mayServe goes by the platform tags that end a wheel's name. macOS and Windows
// also run a Python that was built for another processor.
func (w wheel) mayServe(platform source.Platform) bool {
	tags := strings.TrimSuffix(w.filename[strings.LastIndexByte(w.filename, '-')+1:], ".whl")
	return slices.ContainsFunc(strings.Split(tags, "."), func(tag string) bool {
		switch {
		case tag == "any":
			return true
		case platform.OS == "darwin":
			return strings.HasPrefix(tag, "macosx")
		case platform.OS == "windows":
			return strings.HasPrefix(tag, "win")
		}
		return strings.Contains(tag, platform.OS) &&
			strings.HasSuffix(tag, map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[platform.Arch])
	})
}
