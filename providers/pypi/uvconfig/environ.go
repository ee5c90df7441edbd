package uvconfig

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/variables"
)

// Environ is a list of environment variables as NAME=value. Later entries win.
type Environ []string

// isOn reports whether uv would read the variable as true.
func (e Environ) isOn(name string) bool {
	return slices.Contains([]string{"1", "true", "t", "yes", "y", "on"}, strings.ToLower(variables.First(e, name)))
}

// pathUnder joins path to the folder in the variable name. It returns "" unless that folder is absolute, because a
// relative path would resolve inside the user's project.
func (e Environ) pathUnder(name, path string) string {
	if dir := variables.First(e, name); filepath.IsAbs(dir) {
		return filepath.Join(dir, path)
	}
	return ""
}

// WithoutSettings removes the variables that configure uv, Python or a proxy. The others stay, because version
// managers need them to find the programs.
func (e Environ) WithoutSettings() Environ {
	prefixes := []string{"UV_", "PIP_", "PYTHON", "_PYTHON", "SSL_", "RUST_", "VIRTUAL_ENV", "NETRC"}
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasSuffix(name, "PROXY") ||
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// PythonSearchSettings returns the variables that tell uv where its Pythons are, and whether it may use them.
func (e Environ) PythonSearchSettings() (settings Environ) {
	for _, name := range []string{
		"UV_PYTHON_INSTALL_DIR", "UV_PYTHON_PREFERENCE", "UV_MANAGED_PYTHON", "UV_NO_MANAGED_PYTHON",
	} {
		if value := variables.First(e, name); value != "" {
			settings = append(settings, name+"="+value)
		}
	}
	return settings
}
