package npm

import (
	"fmt"
	"path"
	"runtime"
	"slices"

	"mcpm/providers/npm/pkglock"
	"mcpm/spec/sorted"
)

// installBins makes the programs of the packages in keys executable, and symlinks them into the .bin folder beside
// each package. It must run last, so that no symlink exists while tarballs are unpacked. If two programs share a
// name, the server's own program wins, and otherwise the program of the earlier key.
func (in *installation) installBins(keys []string) error {
	serverKey := pkglock.ChildKey(pkglock.RootKey, in.tree[pkglock.RootKey].Edges()[0].Name)
	linked := map[string]bool{}
	for _, key := range slices.Concat([]string{serverKey}, keys) {
		parent, folder := pkglock.SplitKey(key)
		bins := in.tree[key].Bin
		for _, name := range sorted.Keys(bins) {
			file := path.Join(key, bins[name])
			if info, err := in.root.Lstat(file); err != nil || !info.Mode().IsRegular() {
				if key == serverKey {
					return fmt.Errorf("%s lacks %q, the file of its program %s; choose another version",
						pkglock.Label(in.tree.PackageAt(key)), bins[name], name)
				}
				continue // An install script, which has not run yet, may create the file.
			}
			if err := in.root.Chmod(file, 0o755); err != nil {
				return err
			}
			link := path.Join(pkglock.BinDir(parent), name)
			if linked[link] {
				continue
			}
			linked[link] = true
			if err := in.symlink(link, path.Join("..", folder, bins[name])); err != nil {
				return err
			}
		}
	}
	return nil
}

// symlink creates a symlink. It does nothing on Windows, where that requires a privilege.
func (in *installation) symlink(name, target string) error {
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
