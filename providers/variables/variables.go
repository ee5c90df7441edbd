// Package variables reads an environment that was handed over as NAME=value
// entries, of which later ones win, rather than this process's own.
package variables

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Lookup returns a variable's value, and whether it is set.
func Lookup(environ []string, name string) (string, bool) {
	for _, variable := range slices.Backward(environ) {
		key, value, _ := strings.Cut(variable, "=")
		if key == name || (runtime.GOOS == "windows" && strings.EqualFold(key, name)) {
			return value, true
		}
	}
	return "", false
}

// First returns the first of the named variables that is not empty.
func First(environ []string, names ...string) string {
	for _, name := range names {
		if value, _ := Lookup(environ, name); value != "" {
			return value
		}
	}
	return ""
}

// Program finds a program on the PATH. It skips relative folders: they would lead into the repository.
func Program(environ []string, name string) (path string, found bool) {
	for _, dir := range filepath.SplitList(First(environ, "PATH")) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return program, true
		}
	}
	return "", false
}
