package profile

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/plan/workspace"
	"mcpm/spec/host"
	"mcpm/spec/lazy"
	"mcpm/spec/stack"
)

// Site is the machine and the checkout for which blocks are written.
type Site struct {
	// OS is a value of runtime.GOOS.
	OS         string
	Root, Home string
	Getenv     func(string) string
	Sandbox    confine.Support
}

// SiteOf returns the site of a workspace.
func SiteOf(ws *workspace.Workspace) Site {
	return Site{
		OS: ws.Machine.OS, Root: ws.Root(), Home: ws.Machine.Home, Getenv: ws.Machine.Getenv,
		Sandbox: ws.SandboxSupport(),
	}
}

// Needs holds the grants that a server needs, and the reasons why they may not be enough.
type Needs struct {
	Grants
	Doubts []Doubt
}

// Doubt is a reason why a server may not work in its sandbox.
type Doubt struct {
	Kind DoubtKind
	// Text is a clause about the server. It names settings, but never quotes their values.
	Text string
}

// DoubtKind says how serious a doubt is, and what would settle it.
type DoubtKind int

const (
	// Limited means that the server works, but may lose something that it can do outside a sandbox.
	Limited DoubtKind = iota
	// Unrecognised means that the profile does not know a setting, and the value does not look like a path or a URL.
	Unrecognised
	// UnknownHost means that the server works only with a host that the user has to grant.
	UnknownHost
	// UnknownPath means that the server works only with a path that the user has to grant.
	UnknownPath
	// Unconfinable means that no grant makes the server work.
	Unconfinable
)

// deriver holds the state of one call to [Profile.Needs].
type deriver struct {
	Needs
	site   Site
	cwd    stack.Text
	values []givenValue
}

// Needs derives the grants for a launch.
func (p Profile) Needs(launch Launch, site Site) Needs {
	d := deriver{site: site, cwd: launch.Cwd, values: p.givenValues(launch)}
	if p.Limit != "" {
		d.doubt(Limited, "%s", p.Limit)
	}
	if launch.Cwd != "" && launch.Cwd != stack.RefProject.Text() {
		d.doubt(Limited, "it starts in a folder of its own, where it may read other files")
	}
	d.Network = slices.Clone(p.Network)
	for _, path := range p.Read {
		d.Read = append(d.Read, d.absolute(stack.Literal(path)))
	}
	for _, path := range p.Write {
		d.Write = append(d.Write, d.absolute(stack.Literal(path)))
	}
	for _, s := range p.Settings {
		d.addSetting(s)
	}
	known := slices.Concat(p.knownNames(), commonVariables)
	for _, given := range d.values {
		if !hasName(known, given.name) {
			d.doubtUnrecognised(given)
		}
	}
	if p.isOtherSeries(launch) && len(d.Network) > 0 && !slices.Contains(d.Network, host.Any) {
		d.doubt(Limited, "its version may use other hosts than version %s, which mcpm knows", p.Version)
	}
	d.doubtMachine(slices.ContainsFunc(p.Settings, func(s Setting) bool { return s.Kind == browser }))
	d.Grants = d.With(Grants{}) // This sorts the grants and removes duplicates.
	return d.Needs
}

// doubtMachine notes the needs that this machine's sandbox cannot meet.
func (d *deriver) doubtMachine(hasBrowser bool) {
	switch sandbox := d.site.Sandbox; {
	case sandbox.NoSupervisor && len(d.Write) > 0:
		d.doubt(Unconfinable, "it writes files, which this machine's sandbox cannot allow")
	case sandbox.NoUnixSockets && (hasBrowser || len(d.Sockets) > 0):
		d.doubt(Unconfinable, "it needs Unix sockets, which this machine's sandbox cannot allow")
	case sandbox.Level == confine.Seatbelt && hasBrowser:
		d.doubt(Unconfinable, "a browser needs system services that the sandbox of macOS withholds")
	case sandbox.Level == confine.Seatbelt && len(d.Network) > 0:
		d.doubt(UnknownHost, "the sandbox of macOS lets it reach its hosts only if it honours HTTPS_PROXY")
	}
}

// isOtherSeries reports whether a launch asks for a release that is incompatible with the one described.
func (p Profile) isOtherSeries(launch Launch) bool {
	asked, described := series(launch.Version), series(p.Version)
	return asked != "" && described != "" && asked != described
}

// series returns the part of a version or a range that changes with an incompatible release: "2" for "^2.1", and "0.3"
// for "0.3.3". It returns "" for a tag such as "latest".
func series(version string) string {
	major, rest, _ := strings.Cut(strings.TrimLeft(version, "^~=v"), ".")
	if strings.Trim(major, "0123456789") != "" {
		return ""
	}
	if minor, _, _ := strings.Cut(rest, "."); major == "0" {
		return major + "." + minor
	}
	return major
}

// doubt adds a doubt, unless the same one is already there.
func (d *deriver) doubt(kind DoubtKind, format string, args ...any) {
	if doubt := (Doubt{kind, fmt.Sprintf(format, args...)}); !slices.Contains(d.Doubts, doubt) {
		d.Doubts = append(d.Doubts, doubt)
	}
}

// addSetting adds the grants that a setting's values need, or its default if none is given.
func (d *deriver) addSetting(s Setting) {
	values := named(d.values, s.Names...)
	if len(values) > 0 {
		d.Network = append(d.Network, s.Network...)
	}
	if s.isOmitted(d.values) {
		switch {
		case s.Default != "" && s.Kind != browser:
			values = []givenValue{{s.Names[0], stack.Literal(s.Default)}}
		case s.Required && s.Kind == address:
			d.doubt(UnknownHost, "it has no address yet, which it takes from %s", label(s.Names[0]))
		}
	}
	for _, given := range values {
		switch s.Kind {
		case address:
			d.addAddresses(s, given)
		case read, write, dataFile, output, socket, browser:
			d.addPath(s, given)
		case unconfinable:
			if given.isOn() {
				d.doubt(Unconfinable, "it cannot work in a sandbox with %s", label(given.name))
			}
		}
	}
}

// addressName matches the name of a setting that probably holds an address.
var addressName = lazy.Regexp(`(?i)(ur[il]|host|endpoint|proxy|dsn|connection.?string)$`)

// doubtUnrecognised adds the doubt for a setting that the profile does not know, by what its value looks like.
func (d *deriver) doubtUnrecognised(given givenValue) {
	const unknownUse = "%s has %s whose use mcpm does not know"
	switch name := label(given.name); {
	case isURL(given.value) || given.value != "" && addressName().MatchString(given.name):
		d.doubt(UnknownHost, unknownUse, name, "an address")
	case looksLikePath(given.value):
		d.doubt(UnknownPath, unknownUse, name, "a path")
	default:
		d.doubt(Unrecognised, "mcpm does not know what it needs for %s", name)
	}
}
