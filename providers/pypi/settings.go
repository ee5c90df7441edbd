package pypi

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mcpm/providers/disk"
	"mcpm/providers/variables"
	"mcpm/spec/remedy"
)

// settings is the part of a uv.toml that says where packages come from.
type settings struct {
	pipSettings
	Pip        pipSettings    `toml:"pip"`
	Indexes    []indexSetting `toml:"index"`
	HTTPProxy  string         `toml:"http-proxy"`
	HTTPSProxy string         `toml:"https-proxy"`
	NoProxy    []string       `toml:"no-proxy"`
}

// pipSettings names indexes as pip does.
type pipSettings struct {
	IndexURL       string   `toml:"index-url"`
	ExtraIndexURLs []string `toml:"extra-index-url"`
}

type indexSetting struct {
	Name    string `toml:"name"`
	URL     string `toml:"url"`
	Default bool   `toml:"default"`
	// Explicit is an index only for the packages that a project assigns to it.
	Explicit bool `toml:"explicit"`
}

// maxSettingsSize is small because the decoder's time grows with the square of the keys.
const maxSettingsSize = 256 << 10

// readSettings merges the user's uv.toml with the system's. A project's is never read.
func readSettings(e environ) (settings, error) {
	var merged settings
	for _, path := range settingsFiles(e) {
		data, err := disk.ReadSettings(path)
		if err != nil {
			return settings{}, fmt.Errorf("reading uv's settings: %w", err)
		}
		if len(data) > maxSettingsSize {
			return settings{}, fmt.Errorf("%s is larger than %d KiB, %w; make it smaller", path, maxSettingsSize>>10,
				disk.ErrTooLarge)
		}
		var next settings
		if err := toml.Unmarshal(data, &next); err != nil {
			return settings{}, settingsError(path, err)
		}
		merged = settings{
			pipSettings: merged.or(next.pipSettings),
			Pip:         merged.Pip.or(next.Pip),
			Indexes:     append(merged.Indexes, next.Indexes...),
			HTTPProxy:   cmp.Or(merged.HTTPProxy, next.HTTPProxy),
			HTTPSProxy:  cmp.Or(merged.HTTPSProxy, next.HTTPSProxy),
			NoProxy:     append(merged.NoProxy, next.NoProxy...),
		}
	}
	return merged, nil
}

func (p pipSettings) or(weaker pipSettings) pipSettings {
	return pipSettings{cmp.Or(p.IndexURL, weaker.IndexURL), slices.Concat(p.ExtraIndexURLs, weaker.ExtraIndexURLs)}
}

// settingsError leaves out the parser's words, which may quote a password.
func settingsError(path string, err error) error {
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		path = fmt.Sprintf("%s:%d", path, line)
	}
	return remedy.With(fmt.Errorf("%s: uv's settings cannot be read", path), "Correct the file")
}

// settingsFiles returns the files that uv reads, the strongest first.
func settingsFiles(e environ) []string {
	const name = "uv/uv.toml"
	if chosen := variables.First(e, "UV_CONFIG_FILE"); chosen != "" {
		return []string{chosen}
	}
	if e.isOn("UV_NO_CONFIG") {
		return nil
	}
	user := cmp.Or(e.below("XDG_CONFIG_HOME", name), e.below("HOME", ".config/"+name))
	var system []string
	for _, dir := range append(filepath.SplitList(cmp.Or(variables.First(e, "XDG_CONFIG_DIRS"), "/etc/xdg")), "/etc") {
		system = append(system, filepath.Join(dir, name))
	}
	if runtime.GOOS == "windows" {
		user, system = e.below("APPDATA", name), []string{variables.First(e, "SYSTEMDRIVE") + `\ProgramData\` + name}
	}
	if e.isOn("UV_NO_SYSTEM_CONFIG") {
		system = nil
	}
	return append(firstPresent(user), firstPresent(system...)...)
}

func firstPresent(paths ...string) []string {
	for _, path := range paths {
		if filepath.IsAbs(path) && disk.Exists(path) {
			return []string{path}
		}
	}
	return nil
}

// searchOrder returns the indexes as uv tries them. The last is the default
// one, whose URL is empty if it is left to uv.
func (s settings) searchOrder(e environ) []indexSetting {
	var order []indexSetting
	var fallback indexSetting
	named := map[string]bool{}
	for _, index := range s.allIndexes(e) {
		switch {
		case index.URL == "" || index.Name != "" && named[index.Name]:
		case index.Default:
			fallback = cmp.Or(fallback, index)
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

// allIndexes lists every mention of an index, the strongest first.
func (s settings) allIndexes(e environ) []indexSetting {
	pip := s.Pip.or(s.pipSettings)
	return slices.Concat(
		parseIndexes(true, variables.First(e, "UV_DEFAULT_INDEX")),
		parseIndexes(false, strings.Fields(variables.First(e, "UV_INDEX")+" "+variables.First(e, "UV_EXTRA_INDEX_URL"))...),
		parseIndexes(true, variables.First(e, "UV_INDEX_URL")),
		s.Indexes,
		parseIndexes(false, pip.ExtraIndexURLs...),
		parseIndexes(true, pip.IndexURL),
	)
}

// parseIndexes reads addresses, each of which may start with "name=".
func parseIndexes(isDefault bool, texts ...string) []indexSetting {
	indexes := make([]indexSetting, len(texts))
	for i, text := range texts {
		indexes[i] = indexSetting{URL: text, Default: isDefault}
		if name, address, found := strings.Cut(text, "="); found && isName(name) {
			indexes[i].Name, indexes[i].URL = name, address
		}
	}
	return indexes
}
