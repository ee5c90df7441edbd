package npm

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// pinnedName returns the name of a pin's package. It validates every field of the pin that can end up in a path or
// on a command line.
func pinnedName(pin lock.Pin) (string, error) {
	name, isNPM := strings.CutPrefix(pin.Source, sourcePrefix)
	switch {
	case !isNPM || !pkgspec.IsServerPackageName(name):
		return "", invalidLockError(lock.FileName, fmt.Errorf("%q is not an npm package", pin.Source))
	case !pkgspec.IsVersion(pin.Version):
		return "", invalidLockError(lock.FileName, fmt.Errorf("%q is not a version", pin.Version))
	}
	if err := pkgspec.CheckBins(pin.Bins); err != nil {
		return "", invalidLockError(lock.FileName, err)
	}
	return name, nil
}

// pinnedTree parses the lock file in files, and checks that it matches pin.
func pinnedTree(pin lock.Pin, files lock.Files) (pkglock.Tree, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return nil, err
	}
	data, ok := files[pkglock.FileName]
	if !ok {
		return nil, invalidLockError(pkglock.FileName, errors.New("the file is missing"))
	}
	if lock.FileDigest(data) != pin.Files[pkglock.FileName] {
		return nil, invalidLockError(pkglock.FileName, fmt.Errorf("its digest is not the one in %s", lock.FileName))
	}
	locked, err := pkglock.Parse(data)
	if err == nil {
		err = checkServerPackage(locked, name, pin)
	}
	if err != nil {
		return nil, invalidLockError(pkglock.FileName, err)
	}
	return locked, nil
}

// checkServerPackage returns an error unless the tree's root depends on exactly the package that pin describes.
func checkServerPackage(t pkglock.Tree, name string, pin lock.Pin) error {
	key := pkglock.ChildKey(pkglock.RootKey, name)
	server, rootDependencies := t[key], t[pkglock.RootKey].Edges()
	switch {
	case server == nil || server.Name != "" || len(rootDependencies) != 1 ||
		rootDependencies[0] != pkglock.Edge{Name: name, Spec: server.Version}:
		return fmt.Errorf("it is not the tree of %s", name)
	case server.Version != pin.Version:
		return fmt.Errorf("it holds %s %s, but %s has %s", name, server.Version, lock.FileName, pin.Version)
	case server.Integrity != pin.Digest:
		return fmt.Errorf("its digest for %s is not the one in %s", name, lock.FileName)
	case !maps.Equal(server.Bin, pin.Bins):
		return fmt.Errorf("its programs for %s are not those in %s", name, lock.FileName)
	}
	return nil
}

func invalidLockError(file string, cause error) error {
	return remedy.With(fmt.Errorf("%s cannot be used: %w", file, cause),
		"Restore it from git, or run \"mcpm lock --upgrade\" to pin the server anew")
}
