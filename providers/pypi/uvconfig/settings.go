// Package uvconfig reads the user's uv settings from uv.toml files and the environment: indexes, credentials,
// proxies and certificates.
package uvconfig

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mcpm/providers/disk"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/variables"
	"mcpm/spec/remedy"
)

// Settings is the part of a uv.toml that says where packages come from.
type Settings struct {
	pipSettings
	Pip        pipSettings `toml:"pip"`
	Indexes    []Index     `toml:"index"`
	HTTPProxy  string      `toml:"http-proxy"`
	HTTPSProxy string      `toml:"https-proxy"`
	NoProxy    []string    `toml:"no-proxy"`
}

// pipSettings holds the keys that name indexes in pip's style.
type pipSettings struct {
	IndexURL       string   `toml:"index-url"`
	ExtraIndexURLs []string `toml:"extra-index-url"`
}

// Index is a package index in uv's settings.
type Index struct {
	Name    string `toml:"name"`
	URL     string `toml:"url"`
	Default bool   `toml:"default"`
	// Explicit is true for an index that serves only the packages that a project assigns to it.
	Explicit bool `toml:"explicit"`
	// IgnoreErrorCodes is nil if it is not set. See [Index.IgnoredStatuses].
	IgnoreErrorCodes []int `toml:"ignore-error-codes"`
}

// IgnoredStatuses returns the HTTP statuses, besides 404, after which uv searches the next index. The default is 403
// for PyTorch's index, which answers so for a package that it lacks.
func (index Index) IgnoredStatuses() []int {
	address, err := url.Parse(index.URL)
	if index.IgnoreErrorCodes == nil && err == nil && strings.HasSuffix("."+address.Hostname(), ".pytorch.org") {
		return []int{http.StatusForbidden}
	}
	return index.IgnoreErrorCodes
}

// maxSettingsSize is small because the TOML decoder's time is quadratic in the number of keys.
const maxSettingsSize = 256 << 10

// Read merges the user's uv.toml with the system's. It never reads a project's uv.toml.
func Read(env Environ) (Settings, error) {
	var merged Settings
	for _, path := range settingsFiles(env) {
		data, err := disk.ReadSettings(path)
		if err != nil {
			return Settings{}, fmt.Errorf("reading uv's settings: %w", err)
		}
		if len(data) > maxSettingsSize {
			return Settings{}, fmt.Errorf("%s is larger than %d KiB, %w; make it smaller", path, maxSettingsSize>>10,
				disk.ErrTooLarge)
		}
		var next Settings
		if err := toml.Unmarshal(data, &next); err != nil {
			return Settings{}, settingsError(path, err)
		}
		merged = Settings{
			pipSettings: merged.merge(next.pipSettings),
			Pip:         merged.Pip.merge(next.Pip),
			Indexes:     append(merged.Indexes, next.Indexes...),
			HTTPProxy:   cmp.Or(merged.HTTPProxy, next.HTTPProxy),
			HTTPSProxy:  cmp.Or(merged.HTTPSProxy, next.HTTPSProxy),
			NoProxy:     append(merged.NoProxy, next.NoProxy...),
		}
	}
	return merged, nil
}

func (p pipSettings) merge(fallback pipSettings) pipSettings {
	return pipSettings{cmp.Or(p.IndexURL, fallback.IndexURL), slices.Concat(p.ExtraIndexURLs, fallback.ExtraIndexURLs)}
}

// settingsError reports a syntax error by file and line. It omits the parser's message, which may quote a password.
func settingsError(path string, err error) error {
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		path = fmt.Sprintf("%s:%d", path, line)
	}
	return remedy.With(fmt.Errorf("%s: uv's settings cannot be read", path), "Correct the file")
}

// settingsFiles returns the files that uv reads, in order of precedence.
func settingsFiles(env Environ) []string {
	const name = "uv/uv.toml"
	if chosen := variables.First(env, "UV_CONFIG_FILE"); chosen != "" {
		return []string{chosen}
	}
	if env.isOn("UV_NO_CONFIG") {
		return nil
	}
	user := cmp.Or(env.pathUnder("XDG_CONFIG_HOME", name), env.pathUnder("HOME", ".config/"+name))
	var system []string
	for _, dir := range append(filepath.SplitList(cmp.Or(variables.First(env, "XDG_CONFIG_DIRS"), "/etc/xdg")), "/etc") {
		system = append(system, filepath.Join(dir, name))
	}
	if runtime.GOOS == "windows" {
		user = env.pathUnder("APPDATA", name)
		system = []string{variables.First(env, "SYSTEMDRIVE") + `\ProgramData\` + name}
	}
	if env.isOn("UV_NO_SYSTEM_CONFIG") {
		system = nil
	}
	return append(firstPresent(user), firstPresent(system...)...)
}

// firstPresent returns a list with the first absolute path that exists, or an empty list.
func firstPresent(paths ...string) []string {
	for _, path := range paths {
		if filepath.IsAbs(path) && disk.Exists(path) {
			return []string{path}
		}
	}
	return nil
}

// SearchOrder returns the indexes in the order that uv tries them. The last is the default index, whose URL is empty if
// the user has not configured it. The default index is left out if it is marked as explicit.
func (s Settings) SearchOrder(env Environ) []Index {
	var order []Index
	var fallback Index
	named := map[string]bool{}
	for _, index := range s.allIndexes(env) {
		switch {
		case index.URL == "" || index.Name != "" && named[index.Name]: // The first index with a name hides later ones.
		case index.Default:
			if fallback.URL == "" {
				fallback = index
			}
		case !index.Explicit:
			order = append(order, index)
		}
		named[index.Name] = true
	}
	if fallback.Explicit {
		return order
	}
	return append(order, fallback)
}

// allIndexes lists every index in the environment and the settings, in order of precedence.
func (s Settings) allIndexes(e Environ) []Index {
	pip := s.Pip.merge(s.pipSettings)
	return slices.Concat(
		defaultIndex(variables.First(e, "UV_DEFAULT_INDEX")),
		extraIndexes(strings.Fields(variables.First(e, "UV_INDEX")+" "+variables.First(e, "UV_EXTRA_INDEX_URL"))...),
		defaultIndex(variables.First(e, "UV_INDEX_URL")),
		s.Indexes,
		extraIndexes(pip.ExtraIndexURLs...),
		defaultIndex(pip.IndexURL),
	)
}

// extraIndexes reads index URLs, each of which may start with "name=".
func extraIndexes(texts ...string) []Index {
	indexes := make([]Index, len(texts))
	for i, text := range texts {
		indexes[i] = Index{URL: text}
		if name, address, found := strings.Cut(text, "="); found && pkgname.IsName(name) {
			indexes[i].Name, indexes[i].URL = name, address
		}
	}
	return indexes
}

// defaultIndex is like [extraIndexes], for the one index that uv searches last.
func defaultIndex(text string) []Index {
	indexes := extraIndexes(text)
	indexes[0].Default = true
	return indexes
}
