package variables

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpm/spec/sorted"
)

// A confined server inherits only baseVariables and the LC_ locale variables from its client.
var baseVariables = []string{"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"}

var baseVariablesOnWindows = []string{
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// Base returns the variables of this process that every server gets.
func Base() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !IsBase(CanonicalName(name))
	})
}

// IsBase reports whether every server gets a variable. name must be canonical.
func IsBase(name string) bool {
	return slices.Contains(baseVariables, name) || strings.HasPrefix(name, "LC_") ||
		runtime.GOOS == "windows" && slices.Contains(baseVariablesOnWindows, name)
}

// CanonicalName normalises a variable's name for comparison. Windows ignores case.
func CanonicalName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// Build returns the inherited variables, with searchDirs put at the front of PATH, overridden by the
// declared variables. The result is sorted by name.
func Build(inherited, searchDirs []string, declared map[string]string) []string {
	values := map[string]string{}
	for _, variable := range inherited {
		name, value, _ := strings.Cut(variable, "=")
		values[CanonicalName(name)] = value
	}
	path := filepath.SplitList(values["PATH"])
	missing := slices.DeleteFunc(slices.Clone(searchDirs), func(dir string) bool { return slices.Contains(path, dir) })
	values["PATH"] = strings.Join(append(missing, path...), string(filepath.ListSeparator))
	for name, value := range declared {
		values[CanonicalName(name)] = value
	}

	var env []string
	for _, name := range sorted.Keys(values) {
		env = append(env, name+"="+values[name])
	}
	return env
}
