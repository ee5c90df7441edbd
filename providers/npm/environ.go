package npm

import (
	"errors"
	"slices"
	"strings"

	"mcpm/providers/variables"
)

const settingPrefix = "npm_config_"

// environ is an environment, as NAME=value. Later entries win.
type environ []string

// settings returns the npm settings that the environment makes.
func (e environ) settings() map[string][]string {
	settings := map[string][]string{}
	for _, variable := range e {
		name, value, _ := strings.Cut(variable, "=")
		if !isSetting(name) || value == "" {
			continue
		}
		key := name[len(settingPrefix):]
		if !strings.HasPrefix(key, "//") {
			key = strings.ToLower(key[:1] + strings.ReplaceAll(key[1:], "_", "-"))
		}
		settings[key] = []string{e.expand(value)}
	}
	return settings
}

func isSetting(name string) bool {
	return len(name) > len(settingPrefix) && strings.EqualFold(name[:len(settingPrefix)], settingPrefix)
}

// withoutSettings drops all that would tell npm what to do or where to connect.
// The rest stays, because version managers need it to find npm.
func (e environ) withoutSettings() environ {
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return isSetting(name) || strings.HasSuffix(strings.ToLower(name), "proxy")
	})
}

// expand replaces ${NAME} and ${NAME?}. If NAME is not set, the first stays as
// it is and the second is empty. A backslash before either keeps it as it is.
func (e environ) expand(text string) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + text
		}
		name, optional := strings.CutSuffix(reference, "?")
		value, set := variables.Lookup(e, name)
		plain := strings.TrimRight(before, `\`)
		backslashes := len(before) - len(plain)
		if backslashes%2 == 1 || (!set && !optional) {
			value = "${" + reference + "}"
		}
		out.WriteString(before[:len(plain)+backslashes/2] + value)
		text = after
	}
}

func (e environ) findNPM() (string, error) {
	if program, found := variables.Program(e, "npm"); found {
		return program, nil
	}
	return "", errors.New("npm is not on the PATH; install Node.js, which comes with npm, and try again")
}
