// Package npmrc reads the user's npm settings from .npmrc files and the environment: registries, credentials,
// proxies and certificates.
package npmrc

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/variables"
	"mcpm/spec/sorted"
)

// Settings is the user's npm configuration. It never includes a project's .npmrc.
type Settings struct {
	values map[string][]string
	env    Environ
}

// Load returns the user's settings, starting from those that "npm config list" reported. npm knows its defaults and
// where its files are, but hides every value that may be secret. Load therefore also reads the files and the
// environment itself.
func Load(reported map[string][]string, env Environ) (Settings, error) {
	settings := Settings{values: reported, env: env}
	fromEnv := env.settings()
	// The environment is applied twice: first because it may name the files, and last because it overrides them.
	maps.Copy(settings.values, fromEnv)
	for _, name := range []string{
		settings.path("globalconfig"), cmp.Or(settings.path("userconfig"), settings.inHome(".npmrc")),
	} {
		text, err := readOptional(name)
		if err != nil {
			return Settings{}, fmt.Errorf("reading your npm settings: %w", err)
		}
		maps.Copy(settings.values, parseNpmrc(string(text), env))
	}
	maps.Copy(settings.values, fromEnv)
	return settings, nil
}

// readOptional reads a file, and returns no data if the name is empty or the file does not exist.
func readOptional(name string) ([]byte, error) {
	data, err := disk.ReadSettings(name)
	if name == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// list returns a setting's values, without the words that mean "not set".
func (s Settings) list(key string) []string {
	return slices.DeleteFunc(slices.Clone(s.values[key]), func(value string) bool {
		return value == "" || value == "null" || value == "false"
	})
}

// text returns a setting's values joined with commas, or "" if it is not set.
func (s Settings) text(key string) string { return strings.Join(s.list(key), ",") }

func (s Settings) path(key string) string {
	if relative, ok := strings.CutPrefix(filepath.ToSlash(s.text(key)), "~/"); ok {
		return s.inHome(relative)
	}
	return s.text(key)
}

// inHome returns the path of name in the home folder. It returns "" if the home is unset or relative, so that the
// path can never resolve inside the working folder.
func (s Settings) inHome(name string) string {
	home := variables.First(s.env, "HOME", "USERPROFILE")
	if !filepath.IsAbs(home) {
		return ""
	}
	return filepath.Join(home, name)
}

// Registries maps each scope to its registry. The key "" holds the default registry.
func (s Settings) Registries() (map[string]*url.URL, error) {
	keys := map[string]string{"": "registry"}
	for key := range s.values {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && strings.HasPrefix(scope, "@") && s.text(key) != "" {
			keys[scope] = key
		}
	}
	addresses := map[string]*url.URL{}
	for _, scope := range sorted.Keys(keys) {
		address, err := url.Parse(s.text(keys[scope]))
		if err != nil || (address.Scheme != "https" && address.Scheme != "http") || address.Host == "" {
			return nil, fmt.Errorf("npm's setting %q is not an http or https address; correct it with \"npm config edit\"",
				keys[scope])
		}
		addresses[scope] = address
	}
	return addresses, nil
}
