package npm

import (
	"cmp"
	"context"
	"encoding/json"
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
)

// settings is the user's npm configuration, without any project's.
type settings struct {
	values map[string][]string
	env    environ
}

// readSettings asks npm, which knows its defaults and where its files are. npm
// hides every value that may be secret, so its sources are then read over that.
func (s *Source) readSettings(ctx context.Context) (settings, error) {
	project, err := s.newProject(needs{})
	if err != nil {
		return settings{}, err
	}
	defer project.remove()
	output, err := project.run(ctx, s.environ, "config", "list")
	if err != nil {
		return settings{}, fmt.Errorf("reading your npm settings: %w; check that \"npm config list\" works", err)
	}
	var reported map[string]stringList
	if json.Unmarshal(output, &reported) != nil {
		return settings{}, errors.New(
			`"npm config list --json" did not print JSON; check that the npm on the PATH is version 10 or later`)
	}

	user := settings{values: map[string][]string{}, env: s.environ}
	for key, value := range reported {
		user.values[key] = value
	}
	fromEnv := s.environ.settings()
	maps.Copy(user.values, fromEnv)
	for _, name := range []string{user.path("globalconfig"), cmp.Or(user.path("userconfig"), user.inHome(".npmrc"))} {
		text, err := readOptional(name)
		if err != nil {
			return settings{}, fmt.Errorf("reading your npm settings: %w", err)
		}
		maps.Copy(user.values, parseNpmrc(string(text), s.environ))
	}
	maps.Copy(user.values, fromEnv)
	return user, nil
}

// readOptional returns nothing for a file that is not named or not there.
func readOptional(name string) ([]byte, error) {
	data, err := disk.ReadSettings(name)
	if name == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// list returns a setting's values, without the words that mean "not set".
func (s settings) list(key string) []string {
	return slices.DeleteFunc(slices.Clone(s.values[key]), func(value string) bool {
		return value == "" || value == "null" || value == "false"
	})
}

func (s settings) text(key string) string { return strings.Join(s.list(key), ",") }

func (s settings) path(key string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(s.text(key)), "~/"); ok {
		return s.inHome(rest)
	}
	return s.text(key)
}

// inHome returns "" if there is no home, and never a path in the working folder.
func (s settings) inHome(name string) string {
	home := variables.First(s.env, "HOME", "USERPROFILE")
	if !filepath.IsAbs(home) {
		return ""
	}
	return filepath.Join(home, name)
}

// registries returns the registry of each scope, and under "" that of all else.
func (s settings) registries() (map[string]*url.URL, error) {
	keys := map[string]string{"": "registry"}
	for key := range s.values {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && strings.HasPrefix(scope, "@") && s.text(key) != "" {
			keys[scope] = key
		}
	}
	addresses := map[string]*url.URL{}
	for _, scope := range slices.Sorted(maps.Keys(keys)) {
		address, err := url.Parse(s.text(keys[scope]))
		if err != nil || (address.Scheme != "https" && address.Scheme != "http") || address.Host == "" {
			return nil, fmt.Errorf("npm's setting %q is not an http or https address; correct it with \"npm config edit\"",
				keys[scope])
		}
		addresses[scope] = address
	}
	return addresses, nil
}
