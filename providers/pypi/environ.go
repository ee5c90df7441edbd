package pypi

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/variables"
)

// environ is an environment, as NAME=value. Later entries win.
type environ []string

// isOn reads a switch as uv does.
func (e environ) isOn(name string) bool {
	return slices.Contains([]string{"1", "true", "t", "yes", "y", "on"}, strings.ToLower(variables.First(e, name)))
}

// below returns a path in the folder that a variable names, or "" if that is
// not absolute: a relative one would lead into the repository.
func (e environ) below(name, path string) string {
	if dir := variables.First(e, name); filepath.IsAbs(dir) {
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
