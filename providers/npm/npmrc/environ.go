package npmrc

import (
	"slices"
	"strings"

	"mcpm/providers/variables"
)

// SettingPrefix starts the name of each environment variable that configures npm.
const SettingPrefix = "npm_config_"

// Environ is a list of environment variables as NAME=value. Later entries win.
type Environ []string

// settings returns the npm settings given by npm_config_ variables.
func (e Environ) settings() map[string][]string {
	settings := map[string][]string{}
	for _, variable := range e {
		name, value, _ := strings.Cut(variable, "=")
		if !isSetting(name) || value == "" {
			continue
		}
		key := name[len(SettingPrefix):]
		// As in npm, HTTPS_PROXY becomes https-proxy. A leading underscore stays, and so does a key that starts with a
		// registry's URL.
		if !strings.HasPrefix(key, "//") {
			key = strings.ToLower(key[:1] + strings.ReplaceAll(key[1:], "_", "-"))
		}
		settings[key] = []string{e.expand(value)}
	}
	return settings
}

func isSetting(name string) bool {
	return len(name) > len(SettingPrefix) && strings.EqualFold(name[:len(SettingPrefix)], SettingPrefix)
}

// WithoutSettings removes the variables that configure npm or a proxy. The others stay, because version managers
// need them to find npm.
func (e Environ) WithoutSettings() Environ {
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return isSetting(name) || strings.HasSuffix(strings.ToLower(name), "proxy")
	})
}

// expand replaces ${NAME} and ${NAME?} with the variable's value. If NAME is not set, ${NAME} is left unchanged and
// ${NAME?} becomes empty. A preceding backslash escapes either form.
func (e Environ) expand(text string) string {
	var out strings.Builder
	for {
		before, afterOpener, opened := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(afterOpener, "}")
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
