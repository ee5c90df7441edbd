package npm

import (
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
)

// installBins makes the programs of the packages in keys executable, and links
// them into the .bin folder beside each package. It comes last, so that no link
// exists while tarballs are unpacked. Of two programs with one name, the
// server's own wins, and else the first.
func (in *installation) installBins(keys []string) error {
	top := childKey(rootKey, in.tree[rootKey].edges()[0].name)
	linked := map[string]bool{}
	for _, key := range slices.Concat([]string{top}, keys) {
		parent, folder := splitKey(key)
		bins := in.tree[key].Bin
		for _, name := range slices.Sorted(maps.Keys(bins)) {
			file := path.Join(key, bins[name])
			if info, err := in.root.Lstat(file); err != nil || !info.Mode().IsRegular() {
				if key == top {
					return fmt.Errorf("%s lacks %q, the file of its program %s; choose another version", label(in.tree.pkg(key)),
						bins[name], name)
				}
				continue // Some are made by an install script, which has not run.
			}
			if err := in.root.Chmod(file, 0o755); err != nil {
				return err
			}
			link := path.Join(binDir(parent), name)
			if linked[link] {
				continue
			}
			linked[link] = true
			if err := in.link(link, path.Join("..", folder, bins[name])); err != nil {
				return err
			}
		}
	}
	return nil
}

// link does nothing on Windows, where making one takes a privilege.
func (in *installation) link(name, target string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	if err := in.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if err := in.root.RemoveAll(name); err != nil {
		return err
	}
	return in.root.Symlink(target, name)
}
