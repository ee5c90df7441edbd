// Package profile knows what popular servers need: their hosts, folders, settings and secrets.
//
// Only the commands that write a stack use it, and they write the result as ordinary blocks. Planning and launching
// never read a profile, so a new release of mcpm cannot change a sandbox that was reviewed.
package profile

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
)

// Profile describes one package. In its paths, "~" is the home folder, and a relative path starts at the server's
// working folder.
type Profile struct {
	// Version is the release or the commit whose code and documentation the profile was taken from.
	Version string `yaml:"version"`
	// Network, Read and Write are needed whatever the settings are.
	Network []string `yaml:"network"`
	Read    []string `yaml:"read"`
	Write   []string `yaml:"write"`
	// Limit says what the server cannot do in a sandbox, even with these grants. It is worded as part of a sentence.
	Limit string `yaml:"limit"`
	// OnlyPublicText is true if the server returns only what anybody can read, even though it may need a key.
	OnlyPublicText bool `yaml:"only_public_text"`
	// RunsOtherCode is true if the server loads plugins or runs commands, which may depend on NODE_PATH and the like.
	RunsOtherCode bool `yaml:"runs_other_code"`

	// Settings lists the settings that are secret or required, or that affect the grants. Plain names other options
	// and variables, which need no grant. Switches names the options that take no value.
	Settings []Setting `yaml:"settings"`
	Plain    []string  `yaml:"plain"`
	Switches []string  `yaml:"switches"`

	// Always holds the settings without which the server does not speak MCP on its standard input.
	Always Preset `yaml:"always"`
	// TelemetryOff stops usage reports and update checks, whose hosts are not in Network.
	TelemetryOff Preset `yaml:"telemetry_off"`
	// Headless lets a browser run without a display.
	Headless Preset `yaml:"headless"`
	// InSandbox holds any other settings that a confined server needs. It takes precedence over Headless.
	InSandbox Preset `yaml:"in_sandbox"`
	// PassEnv names the variables that a confined server should still get from its client.
	PassEnv []string `yaml:"pass_env"`
}

// Preset holds switches and variables that are added to a server's own.
type Preset struct {
	Args []string          `yaml:"args"`
	Env  map[string]string `yaml:"env"`
}

// Setting is one value that a server takes.
type Setting struct {
	// Names lists the ways to give the value: options, variables, or "argument" for the positional arguments. The
	// first name is the one that mcpm writes.
	Names []string `yaml:"names"`
	// Kind is empty if the value needs no grant.
	Kind Kind `yaml:"kind"`
	// Secret is true for a credential. Required is true if the server does not work without the setting.
	Secret   bool `yaml:"secret"`
	Required bool `yaml:"required"`
	// Default is the value that applies if none is given. For a required positional path, "mcpm add" writes it out.
	Default string `yaml:"default"`
	// Unless names other settings. If one of them is given, this setting is not required and has no default.
	Unless []string `yaml:"unless"`
	// Network lists the hosts that the server uses only if this setting is given.
	Network []string `yaml:"network"`
	// Broker is set for a secret that a confined server need not hold.
	Broker *Broker `yaml:"broker"`
	// SecretFlag is the name by which "mcpm add --secret" refers to a positional argument.
	SecretFlag string `yaml:"secret_flag"`

	// Hosts lists the hosts that an address stands for, with {} for the address's own name. The default is "{}".
	Hosts []string `yaml:"hosts"`
	// AlwaysPublic is true if an address chooses between the vendor's sites, and so never has a private IP address.
	AlwaysPublic bool `yaml:"always_public"`
	// An address without a port gets the value of the variable PortFrom, or else Port, or else its scheme's port.
	PortFrom string `yaml:"port_from"`
	Port     uint16 `yaml:"port"`

	// RelativeToPackage is true if a relative path starts in the server's own package, which it can always write.
	RelativeToPackage bool `yaml:"relative_to_package"`
}

// Kind says what a setting's value is, and so which grant it needs.
type Kind string

const (
	// address is a URL, a connection string, or a host with an optional port.
	address Kind = "address"
	// read and write are files or folders.
	read  Kind = "read"
	write Kind = "write"
	// dataFile is a file that the server creates or replaces, for which it must be able to write the whole folder.
	dataFile Kind = "data-file"
	// output is a folder that the server would create in the project. A confined server cannot create it, so mcpm does.
	output Kind = "output"
	// socket is the path of a Unix socket that the server connects to.
	socket Kind = "socket"
	// browser is the path of Chrome or Chromium. Its default names the program that the server finds by itself.
	browser Kind = "browser"
	// unconfinable is a setting with which the server cannot work in any sandbox.
	unconfinable Kind = "unconfinable"
)

// positional is the name of a server's positional arguments.
const positional = "argument"

//go:embed data/*.yaml
var dataFiles embed.FS

var builtIn = sync.OnceValue(func() map[string]Profile {
	profiles, err := parseAll(dataFiles)
	if err != nil {
		panic(err) // The files are part of the program, and a test parses them.
	}
	return profiles
})

func parseAll(files fs.FS) (map[string]Profile, error) {
	names, err := fs.Glob(files, "data/*.yaml")
	all := map[string]Profile{}
	for _, name := range names {
		var profiles map[string]Profile
		data, err := fs.ReadFile(files, name)
		if err == nil {
			err = yaml.UnmarshalWithOptions(data, &profiles, yaml.Strict())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		maps.Copy(all, profiles)
	}
	return all, err
}

// Lookup returns the profile of a source, such as "npm:@playwright/mcp".
func Lookup(source string) (Profile, bool) {
	if name, isPython := strings.CutPrefix(source, "pypi:"); isPython {
		// Python's package names ignore case, and do not tell "-", "_" and "." apart.
		source = "pypi:" + strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
	}
	profile, found := builtIn()[source]
	return profile, found
}
