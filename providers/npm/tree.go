package npm

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mcpm/providers/source"
)

const (
	modulesDir = "node_modules"
	// rootKey is the project whose one dependency is the server's package.
	rootKey = ""
)

// tree maps the folder of each package, such as node_modules/a/node_modules/b,
// to what is in it.
type tree map[string]*entry

// entry is a package in a lock file.
type entry struct {
	// Name is set if it is not the folder's, as for an alias.
	Name             string `json:"name,omitempty"`
	Version          string `json:"version,omitempty"`
	Integrity        string `json:"integrity,omitempty"`
	InBundle         bool   `json:"inBundle,omitempty"`
	Optional         bool   `json:"optional,omitempty"`
	HasInstallScript bool   `json:"hasInstallScript,omitempty"`
	platforms
	Bin map[string]string `json:"bin,omitempty"`
	needs
}

func childKey(parent, name string) string { return path.Join(parent, modulesDir, name) }

func binDir(parent string) string { return path.Join(parent, modulesDir, ".bin") }

// splitKey undoes [childKey].
func splitKey(key string) (parent, name string) {
	const separator = "/" + modulesDir + "/"
	if at := strings.LastIndex(key, separator); at >= 0 {
		return key[:at], key[at+len(separator):]
	}
	return rootKey, strings.TrimPrefix(key, modulesDir+"/")
}

func depth(key string) int { return strings.Count("/"+key, "/"+modulesDir+"/") }

// keys returns each package's folder after that of the package that holds it.
func (t tree) keys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(key string) bool { return key == rootKey })
}

func (t tree) pkg(key string) source.Package {
	e := t[key]
	name := e.Name
	if name == "" {
		_, name = splitKey(key)
	}
	return source.Package{Name: name, Version: e.Version, Digest: e.Integrity, InstallScript: e.HasInstallScript}
}

func label(p source.Package) string { return p.Name + "@" + p.Version }

// locate returns the folder in which Node finds name when the package in the
// folder from asks for it.
func (t tree) locate(from, name string) (string, bool) {
	for {
		if key := childKey(from, name); t[key] != nil {
			return key, true
		}
		if from == rootKey {
			return "", false
		}
		from, _ = splitKey(from)
	}
}

// reachable returns the root and all that it leads to by the edges that follow accepts.
func (t tree) reachable(follow func(dependency edge, target string) bool) map[string]bool {
	found := map[string]bool{rootKey: true}
	for queue := []string{rootKey}; len(queue) > 0; queue = queue[1:] {
		for _, dependency := range t[queue[0]].edges() {
			if target, ok := t.locate(queue[0], dependency.name); ok && !found[target] && follow(dependency, target) {
				found[target] = true
				queue = append(queue, target)
			}
		}
	}
	return found
}
