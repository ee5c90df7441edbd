package pypi

import (
	"errors"
	"fmt"
	"maps"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// pinnedPackage returns a pin's package and version. It validates every field of the pin that can end up in a path
// or on a command line.
func pinnedPackage(pin lock.Pin) (pkgname.ServerPackage, pep440.Version, error) {
	serverPackage, isSource := pkgname.ParseSource(pin.Source)
	version, isVersion := pep440.Parse(pin.Version)
	switch {
	case !isSource:
		return serverPackage, version, invalidLockError(lock.FileName, fmt.Errorf("%q is not a Python package", pin.Source))
	case !isVersion || version.String() != pin.Version:
		return serverPackage, version, invalidLockError(lock.FileName, fmt.Errorf("%q is not a version", pin.Version))
	}
	for name := range pin.Bins {
		if !pkgname.IsName(name) {
			return serverPackage, version, invalidLockError(lock.FileName, fmt.Errorf("%q cannot name a program", name))
		}
	}
	return serverPackage, version, nil
}

// pinnedTree parses the lock file in files, checks that it matches pin, and also returns the server's own package.
func pinnedTree(pin lock.Pin, files lock.Files) (pkglock.Tree, pkglock.Member, error) {
	serverPackage, version, err := pinnedPackage(pin)
	if err != nil {
		return pkglock.Tree{}, pkglock.Member{}, err
	}
	locked, err := lockedTree(pin, files)
	if err != nil {
		return pkglock.Tree{}, pkglock.Member{}, invalidLockError(pkglock.FileName, err)
	}
	member, found := locked.Find(serverPackage.Name, version)
	switch {
	case !found || member.Marker != "":
		err = fmt.Errorf("it is not the tree of %s %s", serverPackage.Name, version)
	case member.Digest() != pin.Digest:
		err = fmt.Errorf("its wheels of %s are not those in %s", serverPackage.Name, lock.FileName)
	case !maps.Equal(locked.Scripts.Bins(), pin.Bins):
		err = fmt.Errorf("its programs for %s are not those in %s", serverPackage.Name, lock.FileName)
	default:
		return locked, member, nil
	}
	return pkglock.Tree{}, pkglock.Member{}, invalidLockError(pkglock.FileName, err)
}

// lockedTree parses the lock file in files, after checking it against the digest in pin.
func lockedTree(pin lock.Pin, files lock.Files) (pkglock.Tree, error) {
	data, ok := files[pkglock.FileName]
	if !ok {
		return pkglock.Tree{}, errors.New("the file is missing")
	}
	if lock.FileDigest(data) != pin.Files[pkglock.FileName] {
		return pkglock.Tree{}, fmt.Errorf("its digest is not the one in %s", lock.FileName)
	}
	return pkglock.Parse(data)
}

func invalidLockError(file string, cause error) error {
	advice := `Restore it from git, or run "mcpm lock --upgrade" to pin the server anew`
	if errors.Is(cause, pkglock.ErrNewerFormat) {
		advice = "Upgrade mcpm"
	}
	return remedy.With(fmt.Errorf("%s cannot be used: %w", file, cause), "%s", advice)
}
