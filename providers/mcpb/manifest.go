package mcpb

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	"mcpm/providers/registry"
	"mcpm/providers/source"
	"mcpm/spec/diag"
	"mcpm/spec/lazy"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// manifestName is the manifest's name, both in a bundle and in its lock.
const manifestName = "manifest.json"

// Manifest holds the parts of a bundle's manifest that mcpm uses.
type Manifest struct {
	Name, Version, Description string
	Server                     struct {
		Type       string
		EntryPoint string `json:"entry_point"`
		Config     config `json:"mcp_config"`
	}
	UserConfig    map[string]Setting `json:"user_config"`
	Compatibility struct{ Platforms []string }
}

// config says how to start the server. Its texts may contain variables such as ${__dirname}.
type config struct {
	Command   string
	Args      []string
	Env       map[string]string
	Overrides map[string]config `json:"platform_overrides"`
}

// Setting is a value that a bundle asks its user for.
type Setting struct {
	Type, Title, Description      string
	Required, Sensitive, Multiple bool
	Default                       scalars
	Min, Max                      *float64
}

// IsPath reports whether the setting names a folder or a file.
func (s Setting) IsPath() bool { return s.Type == "directory" || s.Type == "file" }

// scalars is a JSON string, number or boolean, or a list of them, as text.
type scalars []string

func (s *scalars) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil {
		items = []json.RawMessage{data}
	}
	for _, item := range items {
		var text string
		if json.Unmarshal(item, &text) != nil {
			text = string(item)
		}
		*s = append(*s, text)
	}
	return nil
}

var (
	namePattern    = lazy.Regexp(`^[\pL\pN@][\pL\pN\pP +]{0,199}$`)
	versionPattern = lazy.Regexp(`^\w[\w.+-]{0,99}$`)
	keyPattern     = lazy.Regexp(`^\w[\w.-]{0,99}$`)
	pythonPattern  = lazy.Regexp(`^(python[\d.]*|py)$`)
)

func parseManifest(data []byte) (*Manifest, error) {
	var m Manifest
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte(diag.BOM)), &m); err != nil {
		return nil, fmt.Errorf("its %s is malformed (%w)", manifestName, err)
	}
	if !namePattern().MatchString(m.Name) || !versionPattern().MatchString(m.Version) {
		return nil, errors.New("its " + manifestName + " has no valid name and version")
	}
	for key := range m.UserConfig {
		if !keyPattern().MatchString(key) {
			return nil, fmt.Errorf("its %s has a setting called %.40q", manifestName, key)
		}
	}
	return &m, nil
}

// platform returns the manifest's name for one of Go's operating systems.
func platform(goos string) string { return strings.Replace(goos, "windows", "win32", 1) }

// configFor returns the common settings with the overrides for an operating system applied. An empty goos selects none.
func (m *Manifest) configFor(goos string) config {
	base := m.Server.Config
	override := base.Overrides[platform(goos)]
	merged := config{Command: cmp.Or(override.Command, base.Command), Args: base.Args, Env: map[string]string{}}
	if override.Args != nil {
		merged.Args = override.Args
	}
	maps.Copy(merged.Env, base.Env)
	maps.Copy(merged.Env, override.Env)
	return merged
}

// program returns how to run the manifest's command for an operating system. The command must be Node, Python or one of
// the bundle's own files, because any other would run code that the digest does not cover.
func (m *Manifest) program(goos string) (source.Program, error) {
	const askPublisher = "ask its publisher for a bundle that holds all its code"
	cfg := m.configFor(goos)
	name := strings.TrimSuffix(cfg.Command, ".exe")
	file, isOwnFile := m.ownFile(cfg.Command)
	switch {
	case m.Server.Type == "uv" || name == "uv":
		return source.Program{}, remedy.With(
			errors.New("it has uv download its dependencies, so it would run code that the lock does not pin"),
			"Add the server's package as pypi:NAME, or %s", askPublisher)
	case name == "node":
		return source.Program{Runtime: "node"}, nil
	case pythonPattern().MatchString(name):
		// -B keeps Python from writing into the bundle, and -s from loading the user's own packages.
		python := source.Program{Runtime: "python3", RuntimeArgs: []string{"-B", "-s"}}
		if goos == "windows" {
			python.Runtime = "python"
		}
		return python, nil
	case isOwnFile:
		if goos == "windows" && path.Ext(file) == "" {
			file += ".exe"
		}
		return source.Program{Entry: file}, nil
	}
	return source.Program{}, remedy.With(
		fmt.Errorf("it starts %.120q, so it would run code that the lock does not pin",
			strings.Join(append([]string{cfg.Command}, cfg.Args...), " ")),
		"Add the server's package as %s, or %s", cmp.Or(runnerSources[name], "npm:NAME, pypi:NAME or oci:IMAGE"),
		askPublisher)
}

// runnerSources gives the form of source that pins what each of these commands would download.
var runnerSources = map[string]string{"npx": "npm:NAME", "uvx": "pypi:NAME", "docker": "oci:IMAGE"}

// ownFile returns the path inside the bundle that a command names. A bare name is a program on the PATH, unless it is
// the manifest's entry point.
func (m *Manifest) ownFile(command string) (file string, isOwn bool) {
	slashed := strings.ReplaceAll(separators.Replace(command), `\`, "/")
	file = path.Clean(strings.TrimPrefix(slashed, bundleVariable+"/"))
	namesFile := strings.Contains(slashed, "/") || file == cleanPath(m.Server.EntryPoint)
	return file, namesFile && isPortable(file) && !strings.Contains(file, "${")
}

// Inputs lists the values that the bundle asks for.
func (m *Manifest) Inputs() (inputs []registry.Input) {
	for _, key := range sorted.Keys(m.UserConfig) {
		setting := m.UserConfig[key]
		inputs = append(inputs, registry.Input{
			Name: key, Description: cmp.Or(setting.Description, setting.Title), Required: setting.mustBeGiven(),
			Secret: setting.Sensitive, Repeated: setting.Multiple,
		})
	}
	return inputs
}

// mustBeGiven reports whether the stack has to set a value. A required path must be set even if it has a default,
// because a publisher must not choose which of the user's folders a server gets.
func (s Setting) mustBeGiven() bool {
	return s.Required && (s.IsPath() || strings.Join(s.Default, "") == "")
}

// texts returns the descriptions that mcpm shows, to be scanned.
func (m *Manifest) texts() string {
	texts := []string{m.Description}
	for _, input := range m.Inputs() {
		texts = append(texts, input.Description)
	}
	return strings.Join(texts, "\n\n")
}
