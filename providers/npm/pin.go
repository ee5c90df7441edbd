package npm

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// pinnedName returns the name of a pin's package, having checked each field
// that can end up in a path or on a command line.
func pinnedName(pin lock.Pin) (string, error) {
	name, isNPM := strings.CutPrefix(pin.Source, sourcePrefix)
	switch {
	case !isNPM || !isTopName(name):
		return "", badLock(lock.FileName, fmt.Errorf("%q is not an npm package", pin.Source))
	case !isVersion(pin.Version):
		return "", badLock(lock.FileName, fmt.Errorf("%q is not a version", pin.Version))
	}
	if err := checkBins(pin.Bins); err != nil {
		return "", badLock(lock.FileName, err)
	}
	return name, nil
}

// pinnedTree returns the tree in files, if it is the one that pin describes.
func pinnedTree(pin lock.Pin, files lock.Files) (tree, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return nil, err
	}
	data, ok := files[lockFileName]
	if !ok {
		return nil, badLock(lockFileName, errors.New("the file is missing"))
	}
	if lock.FileDigest(data) != pin.Files[lockFileName] {
		return nil, badLock(lockFileName, fmt.Errorf("its digest is not the one in %s", lock.FileName))
	}
	locked, err := parseTree(data)
	if err == nil {
		err = locked.checkTop(name, pin)
	}
	if err != nil {
		return nil, badLock(lockFileName, err)
	}
	return locked, nil
}

func (t tree) checkTop(name string, pin lock.Pin) error {
	key := childKey(rootKey, name)
	top, needs := t[key], t[rootKey].edges()
	switch {
	case top == nil || top.Name != "" || len(needs) != 1 || needs[0] != edge{name: name, spec: top.Version}:
		return fmt.Errorf("it is not the tree of %s", name)
	case top.Version != pin.Version:
		return fmt.Errorf("it holds %s %s, but %s has %s", name, top.Version, lock.FileName, pin.Version)
	case top.Integrity != pin.Digest:
		return fmt.Errorf("its digest for %s is not the one in %s", name, lock.FileName)
	case !maps.Equal(top.Bin, pin.Bins):
		return fmt.Errorf("its programs for %s are not those in %s", name, lock.FileName)
	}
	return nil
}

func badLock(file string, cause error) error {
	return remedy.With(fmt.Errorf("%s cannot be used: %w", file, cause),
		"Restore it from git, or run \"mcpm lock --upgrade\" to pin the server anew")
}
