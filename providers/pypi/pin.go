package pypi

import (
	"errors"
	"fmt"
	"maps"

	"mcpm/spec/remedy"

	"mcpm/providers/pypi/pep440"
	"mcpm/spec/lock"
)

// pinnedPackage returns a pin's package, having checked each field that can
// end up in a path or on a command line.
func pinnedPackage(pin lock.Pin) (topPackage, pep440.Version, error) {
	top, isSource := parseSource(pin.Source)
	version, isVersion := pep440.Parse(pin.Version)
	switch {
	case !isSource:
		return top, version, badLock(lock.FileName, fmt.Errorf("%q is not a Python package", pin.Source))
	case !isVersion || version.String() != pin.Version:
		return top, version, badLock(lock.FileName, fmt.Errorf("%q is not a version", pin.Version))
	}
	for name := range pin.Bins {
		if !isName(name) {
			return top, version, badLock(lock.FileName, fmt.Errorf("%q cannot name a program", name))
		}
	}
	return top, version, nil
}

// pinnedTree returns the tree in files and its top member, if they are what pin describes.
func pinnedTree(pin lock.Pin, files lock.Files) (tree, member, error) {
	top, version, err := pinnedPackage(pin)
	if err != nil {
		return tree{}, member{}, err
	}
	locked, err := lockedTree(pin, files)
	if err != nil {
		return tree{}, member{}, badLock(lockFileName, err)
	}
	m, found := locked.find(top.name, version)
	switch {
	case !found || m.marker != "":
		err = fmt.Errorf("it is not the tree of %s %s", top.name, version)
	case m.digest() != pin.Digest:
		err = fmt.Errorf("its wheels of %s are not those in %s", top.name, lock.FileName)
	case !maps.Equal(locked.scripts.bins(), pin.Bins):
		err = fmt.Errorf("its programs for %s are not those in %s", top.name, lock.FileName)
	default:
		return locked, m, nil
	}
	return tree{}, member{}, badLock(lockFileName, err)
}

func lockedTree(pin lock.Pin, files lock.Files) (tree, error) {
	data, ok := files[lockFileName]
	if !ok {
		return tree{}, errors.New("the file is missing")
	}
	if lock.FileDigest(data) != pin.Files[lockFileName] {
		return tree{}, fmt.Errorf("its digest is not the one in %s", lock.FileName)
	}
	return parseTree(data)
}

func badLock(file string, cause error) error {
	advice := `Restore it from git, or run "mcpm lock --upgrade" to pin the server anew`
	if errors.Is(cause, errNewerFormat) {
		advice = "Upgrade mcpm"
	}
	return remedy.With(fmt.Errorf("%s cannot be used: %w", file, cause), "%s", advice)
}
