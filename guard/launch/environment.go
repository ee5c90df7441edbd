package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/grants"
	"mcpm/providers/disk"
	"mcpm/providers/variables"
	"mcpm/spec/credential"
)

// passedVariables returns the variables named in the server's pass_env that are set in the client's environment.
func (l launcher) passedVariables() map[string]string {
	passed := map[string]string{}
	for _, name := range l.server.PassEnv {
		value := os.Getenv(name)
		switch {
		case l.options.Placeholders != nil:
			// A server that has not been reviewed yet gets none of the user's values.
			if placeholder, ok := l.options.Placeholders.Variables[name]; ok {
				passed[name] = placeholder
			}
		case value == "", value == "${env:"+name+"}":
			// Gemini CLI and Cline pass these values for a variable that is not set.
		default:
			passed[name] = value
		}
	}
	return passed
}

// credentialsIn returns the parts of the variables that look like credentials.
func credentialsIn(passed map[string]string) []string {
	var found []string
	for name, value := range passed {
		if secret := credential.Inline(name, value); secret != "" {
			found = append(found, secret)
		}
	}
	return found
}

// inheritedVariables returns the part of the client's environment that the server gets without declaring it.
func (l launcher) inheritedVariables(process *Process) []string {
	if l.server.RunsUnderEngine() {
		return variables.Base()
	}
	if process.sandbox != nil {
		return append(variables.Base(), process.sandboxEnv...)
	}
	var inherited []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		name = variables.CanonicalName(name)
		switch {
		case variables.IsBase(name):
		case slices.Contains(l.server.PassEnv, name):
			continue // passedVariables handles this variable.
		case grants.IsSecretSource(l.record, name), credential.InVariable(name, value):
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

// addProjectPrograms gives an unconfined npm package the same PATH as npx would: the package's own programs first, then
// node_modules/.bin of the working folder and each folder above it, then the inherited or declared PATH. declared holds
// the variables that the stack sets, and its PATH is changed in place.
func (l launcher) addProjectPrograms(process *Process, declared map[string]string) {
	if pkg := l.server.Package; pkg == nil || pkg.Runtime != "node" || process.sandbox != nil {
		return
	}
	dirs := slices.Clone(process.searchDirs[:1])
	for dir := range disk.SelfAndParents(process.Dir) {
		dirs = append(dirs, filepath.Join(dir, "node_modules", ".bin"))
	}
	process.searchDirs = slices.Concat(dirs, process.searchDirs[1:])
	if path, set := declared["PATH"]; set {
		declared["PATH"] = strings.Join(append(dirs, path), string(filepath.ListSeparator))
	}
}
