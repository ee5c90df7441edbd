package launch

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// inherited is all that a server gets of the client's environment, besides the locale's LC_ variables.
var inherited = []string{"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"}

var inheritedOnWindows = []string{
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// environment returns the base variables of parent, with searchDirs added to
// the PATH, and then the declared ones.
func environment(parent, searchDirs []string, declared map[string]string) []string {
	allowed, canonical := inherited, func(name string) string { return name }
	if runtime.GOOS == "windows" {
		allowed, canonical = slices.Concat(inherited, inheritedOnWindows), strings.ToUpper
	}
	values := map[string]string{}
	for _, variable := range parent {
		name, value, _ := strings.Cut(variable, "=")
		if name = canonical(name); slices.Contains(allowed, name) || strings.HasPrefix(name, "LC_") {
			values[name] = value
		}
	}
	path := filepath.SplitList(values["PATH"])
	missing := slices.DeleteFunc(slices.Clone(searchDirs), func(dir string) bool { return slices.Contains(path, dir) })
	values["PATH"] = strings.Join(append(missing, path...), string(filepath.ListSeparator))
	for name, value := range declared {
		values[canonical(name)] = value
	}

	var env []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}
