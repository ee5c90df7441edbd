package pkglock

import (
	"path"
	"slices"
	"strings"

	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/sorted"
)

// RootKey is the key of the root project, whose only dependency is the server's package.
const RootKey = ""

// Tree is a dependency tree. Each key is a package's folder, such as node_modules/a/node_modules/b.
type Tree map[string]*Entry

// Entry is a package in a lock file.
type Entry struct {
	// Name is set only if it differs from the folder's name, as for an alias.
	Name             string `json:"name,omitempty"`
	Version          string `json:"version,omitempty"`
	Integrity        string `json:"integrity,omitempty"`
	InBundle         bool   `json:"inBundle,omitempty"`
	Optional         bool   `json:"optional,omitempty"`
	HasInstallScript bool   `json:"hasInstallScript,omitempty"`
	Platforms
	Bin map[string]string `json:"bin,omitempty"`
	Requirements
}

// ChildKey returns the key of the package called name inside the package at parent.
func ChildKey(parent, name string) string { return path.Join(parent, pkgspec.ModulesDir, name) }

// BinDir returns the .bin folder for the packages directly inside parent.
func BinDir(parent string) string { return path.Join(parent, pkgspec.ModulesDir, ".bin") }

// SplitKey is the inverse of [ChildKey].
func SplitKey(key string) (parent, name string) {
	const separator = "/" + pkgspec.ModulesDir + "/"
	if i := strings.LastIndex(key, separator); i >= 0 {
		return key[:i], key[i+len(separator):]
	}
	return RootKey, strings.TrimPrefix(key, pkgspec.ModulesDir+"/")
}

// Depth returns how deeply the package at key is nested. A top-level package has depth 1.
func Depth(key string) int { return strings.Count("/"+key, "/"+pkgspec.ModulesDir+"/") }

// Keys returns the sorted keys without the root. Each package comes after the package that contains it.
func (t Tree) Keys() []string {
	return slices.DeleteFunc(sorted.Keys(t), func(key string) bool { return key == RootKey })
}

// PackageAt describes the package at key.
func (t Tree) PackageAt(key string) source.Package {
	e := t[key]
	name := e.Name
	if name == "" {
		_, name = SplitKey(key)
	}
	return source.Package{Name: name, Version: e.Version, Digest: e.Integrity, InstallScript: e.HasInstallScript}
}

// Label returns NAME@VERSION.
func Label(p source.Package) string { return p.Name + "@" + p.Version }

// Locate returns the key of the package that Node loads when the package at the key dependent requires name.
func (t Tree) Locate(dependent, name string) (string, bool) {
	for {
		if key := ChildKey(dependent, name); t[key] != nil {
			return key, true
		}
		if dependent == RootKey {
			return "", false
		}
		dependent, _ = SplitKey(dependent)
	}
}

// reachable returns the keys that can be reached from the root, using only the dependencies for which follow
// returns true.
func (t Tree) reachable(follow func(dependency Edge, target string) bool) map[string]bool {
	found := map[string]bool{RootKey: true}
	for queue := []string{RootKey}; len(queue) > 0; queue = queue[1:] {
		for _, dependency := range t[queue[0]].Edges() {
			if target, ok := t.Locate(queue[0], dependency.Name); ok && !found[target] && follow(dependency, target) {
				found[target] = true
				queue = append(queue, target)
			}
		}
	}
	return found
}

// Misnamed returns the folders that hold a different package than the dependency names, as when an override has
// replaced an alias. npm would keep those packages, because it compares only versions.
func (t Tree) Misnamed() map[string]bool {
	misnamed := map[string]bool{}
	for key, e := range t {
		for _, dependency := range e.Edges() {
			if target, ok := t.Locate(key, dependency.Name); ok && t.PackageAt(target).Name != dependency.realName() {
				misnamed[target] = true
			}
		}
	}
	return misnamed
}

// DependenciesFirst returns keys with each package after its dependencies. The keys must be sorted. A cycle is
// broken at the package where it is entered.
func (t Tree) DependenciesFirst(keys []string) []string {
	var ordered []string
	seen := map[string]bool{}
	var visit func(key string)
	visit = func(key string) {
		for _, dependency := range t[key].Edges() {
			target, _ := t.Locate(key, dependency.Name)
			if _, isListed := slices.BinarySearch(keys, target); isListed && !seen[target] {
				seen[target] = true
				visit(target)
				ordered = append(ordered, target)
			}
		}
	}
	visit(RootKey)
	return ordered
}
