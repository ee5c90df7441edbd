package npm

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"mcpm/providers/source"
)

// platform is a machine, in Node's words. Only Linux has a libc.
type platform struct {
	os, cpu, libc string
}

func (p platform) String() string { return strings.TrimSpace(p.os + " " + p.cpu + " " + p.libc) }

func platformOf(machine source.Platform) platform {
	nodeNames := map[string]string{"windows": "win32", "amd64": "x64", "386": "ia32", "ppc64le": "ppc64"}
	return platform{os: cmp.Or(nodeNames[machine.OS], machine.OS), cpu: cmp.Or(nodeNames[machine.Arch], machine.Arch)}
}

var thisPlatform = sync.OnceValue(func() platform {
	p := platformOf(source.ThisPlatform())
	if p.os == "linux" {
		// npm tells the two apart by the same file.
		p.libc = "glibc"
		if ldd, _ := os.ReadFile("/usr/bin/ldd"); bytes.Contains(ldd, []byte("musl")) {
			p.libc = "musl"
		}
	}
	return p
})

// platforms is where a package runs. An empty list allows all.
type platforms struct {
	OS   stringList `json:"os,omitempty"`
	CPU  stringList `json:"cpu,omitempty"`
	Libc stringList `json:"libc,omitempty"`
}

func (p platforms) include(machine platform) bool {
	return listAllows(p.OS, machine.os) && listAllows(p.CPU, machine.cpu) && listAllows(p.Libc, machine.libc)
}

func (p platforms) includeWithAnyLibc(machine source.Platform) bool {
	p.Libc = nil
	return p.include(platformOf(machine))
}

// listAllows reads a list in which "!name" forbids, and any other name forbids the rest.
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

// installable returns the folders that belong on a machine, sorted. It leaves
// out each optional package that cannot work there, and all that only those need.
func (t tree) installable(machine platform) ([]string, error) {
	blame := t.unusable(machine)
	if culprit, ok := blame[rootKey]; ok {
		e := t[culprit]
		return nil, fmt.Errorf("%s does not run on %s (it is for %q); use a version of the server that does, or disable "+
			"the server on this machine",
			label(t.pkg(culprit)), machine, strings.Join(slices.Concat(e.OS, e.CPU, e.Libc), " "))
	}
	wanted := t.reachable(func(_ edge, target string) bool { return blame[target] == "" })
	return slices.DeleteFunc(t.keys(), func(key string) bool { return !wanted[key] }), nil
}

// unusable maps each package that cannot work on a machine to the one at fault:
// itself, or one that it cannot do without.
func (t tree) unusable(machine platform) map[string]string {
	blame := map[string]string{}
	neededBy := map[string][]string{}
	var queue []string
	for _, key := range append(t.keys(), rootKey) {
		if key != rootKey && !t[key].include(machine) {
			blame[key] = key
			queue = append(queue, key)
		}
		for _, dependency := range t[key].edges() {
			if target, ok := t.locate(key, dependency.name); ok && !dependency.optional {
				neededBy[target] = append(neededBy[target], key)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, dependent := range neededBy[queue[0]] {
			if blame[dependent] == "" {
				blame[dependent] = blame[queue[0]]
				queue = append(queue, dependent)
			}
		}
	}
	return blame
}
