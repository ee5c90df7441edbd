package pypi

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// environ is an environment, as NAME=value. Later entries win.
type environ []string

// first returns the first of the named variables that is not empty.
func (e environ) first(names ...string) string {
	for _, name := range names {
		if value := e.lookup(name); value != "" {
			return value
		}
	}
	return ""
}

func (e environ) lookup(name string) string {
	for _, variable := range slices.Backward(e) {
		key, value, _ := strings.Cut(variable, "=")
		if key == name || (runtime.GOOS == "windows" && strings.EqualFold(key, name)) {
			return value
		}
	}
	return ""
}

// isOn reads a switch as uv does.
func (e environ) isOn(name string) bool {
	return slices.Contains([]string{"1", "true", "t", "yes", "y", "on"}, strings.ToLower(e.lookup(name)))
}

// below returns a path in the folder that a variable names, or "" if that is
// not absolute: a relative one would lead into the repository.
func (e environ) below(name, path string) string {
	if dir := e.lookup(name); filepath.IsAbs(dir) {
		return filepath.Join(dir, path)
	}
	return ""
}

// withoutSettings drops all that would tell uv or Python what to do or where to
// connect. The rest stays, because version managers need it to find them.
func (e environ) withoutSettings() environ {
	prefixes := []string{"UV_", "PIP_", "PYTHON", "_PYTHON", "SSL_", "RUST_", "VIRTUAL_ENV", "NETRC"}
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasSuffix(name, "PROXY") ||
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// findProgram skips relative folders in the PATH: they would lead into the repository.
func (e environ) findProgram(name string) (path string, found bool) {
	for _, dir := range filepath.SplitList(e.lookup("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program, true
		}
	}
	return "", false
}
