package pkglock

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"mcpm/providers/source"
)

// Platform identifies a kind of machine by Node's names. Only Linux has a libc.
type Platform struct {
	OS, CPU, Libc string
}

func (p Platform) String() string { return strings.TrimSpace(p.OS + " " + p.CPU + " " + p.Libc) }

func platformOf(machine source.Platform) Platform {
	nodeNames := map[string]string{"windows": "win32", "amd64": "x64", "386": "ia32", "ppc64le": "ppc64"}
	return Platform{OS: cmp.Or(nodeNames[machine.OS], machine.OS), CPU: cmp.Or(nodeNames[machine.Arch], machine.Arch)}
}

// ThisPlatform returns the platform that mcpm is running on.
var ThisPlatform = sync.OnceValue(func() Platform {
	p := platformOf(source.ThisPlatform())
	if p.OS == "linux" {
		// Like npm, mcpm recognises musl by its name in the ldd script.
		p.Libc = "glibc"
		if ldd, _ := os.ReadFile("/usr/bin/ldd"); bytes.Contains(ldd, []byte("musl")) {
			p.Libc = "musl"
		}
	}
	return p
})

// Platforms says where a package can run. An empty list allows everything.
type Platforms struct {
	OS   StringList `json:"os,omitempty"`
	CPU  StringList `json:"cpu,omitempty"`
	Libc StringList `json:"libc,omitempty"`
}

// include reports whether the package can run on machine.
func (p Platforms) include(machine Platform) bool {
	return listAllows(p.OS, machine.OS) && listAllows(p.CPU, machine.CPU) && listAllows(p.Libc, machine.Libc)
}

// IncludeWithAnyLibc reports whether the package can run on machine with at least one libc.
func (p Platforms) IncludeWithAnyLibc(machine source.Platform) bool {
	p.Libc = nil
	return p.include(platformOf(machine))
}

// listAllows reports whether list allows value. An item "!name" forbids that name. If the list has any item without
// "!", it allows only the names that it lists.
func listAllows(list []string, value string) bool {
	switch {
	case len(list) == 0:
		return true
	case value == "" || slices.Contains(list, "!"+value):
		return false
	}
	onlyForbids := !slices.ContainsFunc(list, func(item string) bool { return !strings.HasPrefix(item, "!") })
	return onlyForbids || slices.Contains(list, value) || slices.Equal(list, []string{"any"})
}

// Installable returns the sorted keys of the packages to install on a machine. It omits optional packages that
// cannot run there, and any package that is needed only by those.
func (t Tree) Installable(machine Platform) ([]string, error) {
	causes := t.findUnusable(machine)
	if cause, ok := causes[RootKey]; ok {
		e := t[cause]
		return nil, fmt.Errorf("%s does not run on %s (it is for %q); use a version of the server that does, or disable "+
			"the server on this machine",
			Label(t.PackageAt(cause)), machine, strings.Join(slices.Concat(e.OS, e.CPU, e.Libc), " "))
	}
	needed := t.reachable(func(_ Edge, target string) bool { return causes[target] == "" })
	return slices.DeleteFunc(t.Keys(), func(key string) bool { return !needed[key] }), nil
}

// findUnusable maps the key of each package that cannot run on a machine to the key of the package at fault, which
// is the package itself or a required dependency.
func (t Tree) findUnusable(machine Platform) map[string]string {
	causes := map[string]string{}
	neededBy := map[string][]string{}
	var queue []string
	for _, key := range append(t.Keys(), RootKey) {
		if key != RootKey && !t[key].include(machine) {
			causes[key] = key
			queue = append(queue, key)
		}
		for _, dependency := range t[key].Edges() {
			if target, ok := t.Locate(key, dependency.Name); ok && !dependency.Optional {
				neededBy[target] = append(neededBy[target], key)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, dependent := range neededBy[queue[0]] {
			if causes[dependent] == "" {
				causes[dependent] = causes[queue[0]]
				queue = append(queue, dependent)
			}
		}
	}
	return causes
}

// StringList is a JSON list of strings that may also be written as a single string.
type StringList []string

// UnmarshalJSON leaves the list empty for a value of any other type.
func (l *StringList) UnmarshalJSON(data []byte) error {
	var item string
	if json.Unmarshal(data, &item) == nil && item != "" {
		*l = StringList{item}
	} else if json.Unmarshal(data, (*[]string)(l)) != nil {
		*l = nil
	}
	return nil
}
