package profile

import (
	"slices"
	"strings"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Launch holds the settings with which a server is started.
type Launch struct {
	// Version is the version, range or tag that was asked for, if any.
	Version string
	Args    []stack.Text
	Env     map[string]stack.Text
	// Inherited names the variables that the server may get from elsewhere, with values that differ between machines.
	Inherited []string
	// Cwd is empty if the server starts in the stack's folder.
	Cwd stack.Text
}

// givenValue is the value of an option, a variable or a positional argument. A switch has an empty value.
type givenValue struct {
	name  string
	value stack.Text
}

// inheritedValue stands for the value of a variable in [Launch.Inherited].
const inheritedValue = stack.Text("${inherited}")

// commonVariables are read by runtimes and loggers, and need no grant.
var commonVariables = []string{"DEBUG", "FORCE_COLOR", "LANG", "LC_ALL", "LOG_LEVEL", "NODE_ENV", "NO_COLOR", "TZ"}

// givenValues splits a launch's arguments and variables into named values.
func (p Profile) givenValues(launch Launch) []givenValue {
	var values []givenValue
	takesPositional := slices.ContainsFunc(p.Settings, func(s Setting) bool {
		return slices.Contains(s.Names, positional)
	})
	// owner is the option that a word without a dash belongs to.
	owner := positional
	for i, arg := range launch.Args {
		name, value, joined := strings.Cut(string(arg), "=")
		valueFollows := i+1 < len(launch.Args) && !isOption(string(launch.Args[i+1]))
		switch {
		case !isOption(name):
			values = append(values, givenValue{owner, arg})
			// In a server without positional arguments, further words belong to the same option.
			if takesPositional {
				owner = positional
			}
		case joined || !valueFollows || hasName(p.Switches, name):
			values, owner = append(values, givenValue{name, stack.Text(value)}), positional
		default:
			owner = name
		}
	}
	for _, name := range sorted.Keys(launch.Env) {
		if launch.Env[name] != "" { // Servers treat an empty variable as an unset one.
			values = append(values, givenValue{name, launch.Env[name]})
		}
	}
	for _, name := range launch.Inherited {
		values = append(values, givenValue{name, inheritedValue})
	}
	return values
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

// hasName reports whether names has a setting's name. Many servers accept both --user-data-dir and --userDataDir.
func hasName(names []string, name string) bool {
	spelling := func(name string) string {
		if long, isLong := strings.CutPrefix(name, "--"); isLong {
			return "--" + strings.ToLower(strings.ReplaceAll(long, "-", ""))
		}
		return name
	}
	return slices.ContainsFunc(names, func(known string) bool { return spelling(known) == spelling(name) })
}

// named returns the values that have one of the names.
func named(values []givenValue, names ...string) []givenValue {
	return slices.DeleteFunc(slices.Clone(values), func(given givenValue) bool { return !hasName(names, given.name) })
}

// isOmitted reports whether the setting is not given, and nothing replaces it.
func (s Setting) isOmitted(values []givenValue) bool {
	return len(named(values, s.Names...)) == 0 && !slices.ContainsFunc(named(values, s.Unless...), givenValue.isOn)
}

// isOn is false for a value that switches its setting off.
func (v givenValue) isOn() bool { return v.value != "false" && v.value != "0" }

// knownNames lists every option and variable that the profile mentions.
func (p Profile) knownNames() []string {
	names := slices.Concat(p.Plain, p.Switches, p.PassEnv)
	for _, s := range p.Settings {
		names = slices.Concat(names, s.Names, s.Unless)
		if s.PortFrom != "" {
			names = append(names, s.PortFrom)
		}
	}
	for _, preset := range []Preset{p.Always, p.TelemetryOff, p.Headless, p.InSandbox} {
		names = slices.Concat(names, preset.Args, sorted.Keys(preset.Env))
	}
	return sorted.Union(names)
}

// Variables lists the environment variables that the server is known to read.
func (p Profile) Variables() []string {
	return slices.DeleteFunc(p.knownNames(), func(name string) bool { return !isVariable(name) })
}

// RequiredVariables lists the variables that the server cannot do without, and that a launch does not give it.
func (p Profile) RequiredVariables(launch Launch) (names []string) {
	for _, s := range p.Settings {
		if s.Required && isVariable(s.Names[0]) && s.isOmitted(p.givenValues(launch)) {
			names = append(names, s.Names[0])
		}
	}
	return names
}

func isVariable(name string) bool { return name != positional && !isOption(name) }

// label returns a setting's name for a message. It returns "an argument" for a word that may be a value, because a
// value could be a secret.
func label(name string) string {
	looksLikeOption := len(name) == len("-x") || strings.HasPrefix(name, "--") && !strings.ContainsAny(name, "$ :/")
	if name == positional || isOption(name) && !looksLikeOption {
		return "an argument"
	}
	return name
}
