package profile

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"mcpm/providers/variables"
	"mcpm/spec/edit"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// browserPrograms lists the names under which Linux distributions install Chrome and Chromium, best first.
var browserPrograms = []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser"}

// Completer adds to a new server's block the settings that the user left out.
type Completer struct {
	Profile
	Site Site
	// LaunchOf returns the settings that a block gives its server. An entry in an MCP registry adds to the block's own.
	LaunchOf func(edit.Server) Launch
	// NameSecret returns the name to use for a new secret, given the preferred one.
	NameSecret func(preferred string) string
}

// Advice holds the things that a [Completer] leaves to the user.
type Advice struct {
	// Missing describes what the server still needs. Optional describes the settings that it can do without.
	Missing, Optional []string
}

// Complete adds the secrets and settings that the server needs, whether or not it gets a sandbox.
func (c Completer) Complete(server *edit.Server) (advice Advice) {
	for _, s := range c.Settings {
		// The user gives a secret argument like a variable, with --secret, so it is moved to the arguments.
		if secret, given := server.SecretEnv[s.SecretFlag]; given {
			delete(server.SecretEnv, s.SecretFlag)
			server.SecretArgs = append(server.SecretArgs, secret)
		}
		switch name := s.Names[0]; {
		case !s.isOmitted(c.givenValues(c.LaunchOf(*server))):
		case s.Kind == browser:
			advice.Missing = append(advice.Missing, c.addBrowser(server, s)...)
		case s.Required && s.Secret && name == positional:
			server.SecretArgs = append(server.SecretArgs, c.NameSecret(strings.ToLower(s.SecretFlag)))
		case s.Required && s.Secret:
			server.SecretEnv[name] = c.NameSecret(strings.ToLower(name))
		case s.Required && name == positional:
			server.Args = append(server.Args, path.Join(string(cmp.Or(server.Cwd, stack.RefRoot.Text())), s.Default))
		case s.Required:
			server.PassEnv = sorted.Union(server.PassEnv, []string{name})
			advice.Missing = append(advice.Missing,
				fmt.Sprintf("It needs %s. It takes that from your client's environment, unless you set it in env.", name))
		case s.Secret && isVariable(name):
			advice.Optional = append(advice.Optional, fmt.Sprintf("env.%s  (a secret)", name))
		}
	}
	c.addPreset(server, c.Always)
	server.Flow = c.Flow()
	return advice
}

// CompleteForDisplay makes a browser headless if this machine has no display.
func (c Completer) CompleteForDisplay(server *edit.Server) {
	if c.Site.OS == "linux" && c.Site.Getenv("DISPLAY")+c.Site.Getenv("WAYLAND_DISPLAY") == "" {
		c.addPreset(server, c.Headless)
	}
}

// CompleteForSandbox adds the settings that the server needs when it is confined. It returns the folders, relative to
// the stack's, that the caller must create.
func (c Completer) CompleteForSandbox(server *edit.Server) (folders []string) {
	for _, preset := range []Preset{c.InSandbox, c.TelemetryOff, c.Headless} {
		c.addPreset(server, preset)
	}
	server.PassEnv = sorted.Union(server.PassEnv, c.PassEnv)
	for _, s := range c.Settings {
		if s.Kind == output && s.isOmitted(c.givenValues(c.LaunchOf(*server))) {
			setValue(server, s.Names[0], string(stack.RefRoot.Text())+"/"+s.Default)
			folders = append(folders, s.Default)
		}
	}
	return folders
}

// addPreset adds the settings of a preset that the user has not set, or switched off with --no-NAME.
func (c Completer) addPreset(server *edit.Server, preset Preset) {
	values := c.givenValues(c.LaunchOf(*server))
	for _, name := range preset.Args {
		if len(named(values, name, "--no-"+strings.TrimLeft(name, "-"))) == 0 {
			server.Args = append(server.Args, name)
		}
	}
	for name, value := range preset.Env {
		if len(named(values, name)) == 0 {
			server.Env[name] = value
		}
	}
}

// setValue gives the server a setting, as an option or as a variable, depending on its name.
func setValue(server *edit.Server, name, value string) {
	if isOption(name) {
		server.Args = append(server.Args, name, value)
	} else {
		server.Env[name] = value
	}
}

// addBrowser points the server at this machine's browser, unless the server finds that browser by itself. The path goes
// into a variable, because a teammate's browser may be elsewhere. If there is no browser, it returns a sentence for
// [Advice.Missing].
func (c Completer) addBrowser(server *edit.Server, s Setting) (missing []string) {
	for _, name := range browserPrograms {
		program, found := variables.Program([]string{"PATH=" + c.Site.Getenv("PATH")}, name)
		switch {
		case !found:
		case name == s.Default:
			return nil
		default:
			server.Browser = program
			setValue(server, s.Names[0], string(server.BrowserRef().Text()))
			return nil
		}
	}
	if c.Site.OS != "linux" && s.Default != "" {
		return nil // On these systems, Chrome is not on PATH, and the server knows where to look.
	}
	return []string{fmt.Sprintf("It needs Chrome or Chromium, and PATH has neither. Give a browser's path in %s.",
		s.Names[0])}
}
