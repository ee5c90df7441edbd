package pkglock

import (
	"errors"
	"fmt"
	"strings"

	"mcpm/providers/npm/pkgspec"
)

// Check validates every entry, and checks that the packages match the dependencies on them.
func (t Tree) Check() error {
	if t[RootKey] == nil {
		return errors.New("it has no root package")
	}
	if len(t)-1 > maxPackages {
		return fmt.Errorf("it has more than %d packages, the most that mcpm installs", maxPackages)
	}
	for _, key := range t.Keys() {
		if err := t.checkEntry(key); err != nil {
			return fmt.Errorf("the entry %.200q %w", key, err)
		}
	}
	return t.checkEdges()
}

// checkEntry validates one entry. The entry's parent must have been validated first.
func (t Tree) checkEntry(key string) error {
	entry := t[key]
	parent, folder := SplitKey(key)
	switch {
	case len(key) > pkgspec.MaxPathLength || !pkgspec.IsName(folder) || key != ChildKey(parent, folder):
		return errors.New("is not a package's folder")
	case entry == nil || !pkgspec.IsVersion(entry.Version):
		return errors.New("has no valid version")
	case t[parent] == nil:
		return errors.New("is inside a package that is not locked")
	case entry.Name != "" && !pkgspec.IsName(entry.Name):
		return errors.New("has no valid name")
	}
	if err := t.checkOrigin(entry, parent); err != nil {
		return err
	}
	if err := pkgspec.CheckBins(entry.Bin); err != nil {
		return fmt.Errorf("is not valid: %w", err)
	}
	return t.checkDependencies(key)
}

// checkOrigin returns an error unless the entry either has a digest of its own or is bundled in another package.
func (t Tree) checkOrigin(e *Entry, parent string) error {
	_, hashed := pkgspec.ParseSHA512(e.Integrity)
	switch {
	case !e.InBundle && !hashed:
		return errors.New("has no sha512 digest")
	case e.InBundle && (e.Integrity != "" || parent == RootKey):
		return errors.New("is marked as bundled but does not come inside another package")
	}
	return nil
}

// checkDependencies rejects an entry whose dependency is missing from the tree, because Node would then look for it
// in the folders above the store.
func (t Tree) checkDependencies(key string) error {
	for _, dependency := range t[key].Edges() {
		if !pkgspec.FromRegistry(dependency.Name, dependency.Spec) {
			return fmt.Errorf("takes %.200q from outside the registry", dependency.Name)
		}
		if dependency.Optional || dependency.Bundled || t[key].InBundle {
			continue
		}
		if _, ok := t.Locate(key, dependency.Name); !ok {
			return fmt.Errorf("needs %s, which is not locked", dependency.Name)
		}
	}
	return nil
}

// checkEdges rejects a tree in which a package does not match the dependency on it, or in which nothing depends on
// a package. The dependencies themselves are compared with the registry later, so an edit of the lock by hand can
// do no more than select another version within a range.
func (t Tree) checkEdges() error {
	needed := t.reachable(t.satisfies)
	for _, key := range t.Keys() {
		if !needed[key] && !t[key].InBundle {
			return fmt.Errorf("no package asks for %s at %.200q", Label(t.PackageAt(key)), key)
		}
		for _, dependency := range t[key].Edges() {
			target, ok := t.Locate(key, dependency.Name)
			if ok && !dependency.Peer && !dependency.Optional && !t.satisfies(dependency, target) {
				return fmt.Errorf("%s asks for %s at %.100q, but gets %s", Label(t.PackageAt(key)), dependency.Name,
					dependency.Spec, Label(t.PackageAt(target)))
			}
		}
	}
	return nil
}

// satisfies reports whether the package at target meets the dependency. Like npm, it does not check the version
// range of a peer or a bundled package.
func (t Tree) satisfies(dependency Edge, target string) bool {
	if t[target].InBundle {
		return true
	}
	spec, found := dependency.Spec, t.PackageAt(target)
	if aliased, isAlias := strings.CutPrefix(spec, pkgspec.AliasPrefix); isAlias {
		_, spec, _ = pkgspec.CutSpec(aliased)
	}
	anyVersion := dependency.Peer || spec == "*" || pkgspec.IsTag(spec)
	return found.Name == dependency.realName() && (anyVersion || pkgspec.Allows(spec, found.Version))
}
