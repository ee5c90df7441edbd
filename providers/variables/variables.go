// Package variables reads an environment that is given as a list of NAME=value entries, in which later entries win.
// Only [Base] reads the environment of this process.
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

// First returns the first non-empty value among the named variables, or "".
func First(environ []string, names ...string) string {
	for _, name := range names {
		if value, _ := Lookup(environ, name); value != "" {
			return value
		}
	}
	return ""
}

// Program finds a program on the PATH. It skips relative folders, which would resolve inside the user's project.
func Program(environ []string, name string) (path string, found bool) {
	for _, dir := range filepath.SplitList(First(environ, "PATH")) {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return program, true
		}
	}
	return "", false
}
