package launch

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/variables"
	"mcpm/spec/credential"
)

// baseVariables, and the locale's LC_ variables, are all that a confined server gets unasked.
var baseVariables = []string{"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"}

var baseVariablesOnWindows = []string{
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// passedVariables returns those of the server's pass_env that its client has.
func (l launcher) passedVariables() map[string]string {
	passed := map[string]string{}
	for _, name := range l.server.PassEnv {
		value := os.Getenv(name)
		switch {
		case l.start.Placeholder != "":
			// A server that has not been reviewed yet gets nothing of the user's.
			if credential.InVariable(name, "") {
				passed[name] = l.start.Placeholder
			}
		case value == "", value == "${env:"+name+"}":
			// Gemini CLI and Cline give these for a variable that they do not have.
		default:
			passed[name] = value
		}
	}
	return passed
}

func credentialsIn(passed map[string]string) []string {
	var found []string
	for name, value := range passed {
		if secret := credential.Inline(name, value); secret != "" {
			found = append(found, secret)
		}
	}
	return found
}

// inheritedVariables returns the part of the client's environment that the server gets unasked.
func (l launcher) inheritedVariables(process *Process) []string {
	if process.sandbox != nil || l.server.UnderEngine() {
		return baseEnvironment()
	}
	var inherited []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		switch name = canonicalName(name); {
		case isBaseVariable(name):
		case slices.Contains(l.server.PassEnv, name):
			continue // It has been passed already, if it has a value.
		case l.holdsSecret(name), credential.InVariable(name, value):
			continue
		case l.server.Package != nil && variables.LoadsCode(name, value):
			continue
		case name == "PWD":
			variable = "PWD=" + process.Dir
		}
		inherited = append(inherited, variable)
	}
	return inherited
}

// addProjectPrograms gives an unconfined npm package the PATH that npx does: its own
// tree's programs, then those of its folder and the folders above, then the user's or the declared ones.
func (l launcher) addProjectPrograms(process *Process, declared map[string]string) {
	if pkg := l.server.Package; pkg == nil || pkg.Runtime != "node" || process.sandbox != nil {
		return
	}
	dirs := slices.Clone(process.searchDirs[:1])
	for dir := range disk.Upward(process.Dir) {
		dirs = append(dirs, filepath.Join(dir, "node_modules", ".bin"))
	}
	process.searchDirs = slices.Concat(dirs, process.searchDirs[1:])
	if path, set := declared["PATH"]; set {
		declared["PATH"] = strings.Join(append(dirs, path), string(filepath.ListSeparator))
	}
}

func baseEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !isBaseVariable(canonicalName(name))
	})
}

func isBaseVariable(name string) bool {
	return slices.Contains(baseVariables, name) || strings.HasPrefix(name, "LC_") ||
		runtime.GOOS == "windows" && slices.Contains(baseVariablesOnWindows, name)
}

// holdsSecret reports whether the stack reads a secret from the variable, which then goes only where the stack says.
func (l launcher) holdsSecret(name string) bool {
	for _, secret := range l.record.Secrets {
		if canonicalName(secret.Env) == name {
			return true
		}
	}
	return false
}

// canonicalName is the spelling by which the system compares the names of variables.
func canonicalName(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// environment returns the inherited variables, with searchDirs added to the PATH, and then the declared ones.
func environment(inherited, searchDirs []string, declared map[string]string) []string {
	values := map[string]string{}
	for _, variable := range inherited {
		name, value, _ := strings.Cut(variable, "=")
		values[canonicalName(name)] = value
	}
	path := filepath.SplitList(values["PATH"])
	missing := slices.DeleteFunc(slices.Clone(searchDirs), func(dir string) bool { return slices.Contains(path, dir) })
	values["PATH"] = strings.Join(append(missing, path...), string(filepath.ListSeparator))
	for name, value := range declared {
		values[canonicalName(name)] = value
	}

	var env []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env
}
