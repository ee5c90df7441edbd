package npm

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// platform is a machine, in Node's words. Only Linux has a libc.
type platform struct {
	os, cpu, libc string
}

func (p platform) String() string { return strings.TrimSpace(p.os + " " + p.cpu + " " + p.libc) }

var thisPlatform = sync.OnceValue(func() platform {
	nodeNames := map[string]string{"windows": "win32", "amd64": "x64", "386": "ia32", "ppc64le": "ppc64"}
	p := platform{os: cmp.Or(nodeNames[runtime.GOOS], runtime.GOOS), cpu: cmp.Or(nodeNames[runtime.GOARCH], runtime.GOARCH)}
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
		return nil, fmt.Errorf("%s does not run on %s (it is for %q); use a version of the server that does, or disable the server on this machine",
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
