// Package launcher works out what a client's entry really starts, behind
// shells, package runners, container engines and other managers' wrappers.
// It reads the words only, and runs nothing.
package launcher

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mcpm/providers/clients"
)

// Launch is an entry with its wrappers taken off. Its Command and Args are still a whole command line.
type Launch struct {
	clients.Entry
	// Package is what a runner or an engine is asked to start, if that is plain.
	Package *Package
	// Unpinnable says why a source in a stack would not start what the command does. It names options, never values.
	Unpinnable string
	// Fetcher is the program that downloads code each time the entry starts.
	Fetcher string
	// Remote is the URL that mcp-remote leads to.
	Remote string
	// ByPath says that the program, or a wrapper, is named by a path, and so need not be what its name suggests.
	ByPath bool
	// ThroughCmd says that cmd.exe was taken off, which fills in %NAME%.
	ThroughCmd bool
	// Guarded says that a guard was taken off.
	Guarded bool
	// Manager is set where another program decides what runs.
	Manager Manager
}

// Package is a server that comes from a registry.
type Package struct {
	// Source, Version and Bin are as a stack writes them.
	Source, Version, Bin string
	// Latest says that the entry asks for the newest release, whatever is installed.
	Latest bool
	// Args and Env are what the server itself gets, and PassEnv names what it gets from the client's environment.
	Args    []string
	Env     map[string]string
	PassEnv []string
}

// Manager is another program that starts servers.
type Manager string

// The managers whose entries are known.
const (
	// MCPM is this program: "mcpm run STACK/SERVER".
	MCPM Manager = "mcpm"
	// MCPMSh has the same command: "mcpm run NAME".
	MCPMSh   Manager = "mcpm.sh"
	Smithery Manager = "Smithery"
	ToolHive Manager = "ToolHive"
	Gateway  Manager = "Docker's MCP gateway"
)

// Parse takes the wrappers off an entry.
func Parse(entry clients.Entry) Launch {
	const deepest = 8
	l := Launch{Entry: entry}
	l.Args, l.Env = slices.Clone(entry.Args), map[string]string{}
	maps.Copy(l.Env, entry.Env)
	l.ByPath = strings.ContainsAny(l.Command, `/\`)
	for i := 0; i < deepest && l.unwrap(); i++ {
		l.ByPath = l.ByPath || strings.ContainsAny(l.Command, `/\`)
	}
	l.Fetcher = FetcherIn(append([]string{l.Program()}, l.Args...))
	l.recognise()
	l.recogniseRelay()
	return l
}

// Program returns the command's name without folder or extension.
func (l *Launch) Program() string { return programName(l.Command) }

func programName(command string) string {
	if command == "" {
		return ""
	}
	name := strings.ToLower(path.Base(strings.ReplaceAll(command, `\`, "/")))
	if slices.Contains([]string{".exe", ".cmd", ".bat"}, path.Ext(name)) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// after returns the arguments that follow the given first ones.
func after(args []string, words ...string) ([]string, bool) {
	if len(args) < len(words) || !slices.Equal(args[:len(words)], words) {
		return nil, false
	}
	return args[len(words):], true
}

func (l *Launch) recognise() {
	program := l.Program()
	for _, runner := range runners {
		if rest, ok := after(l.Args, runner.words...); ok && program == runner.program {
			l.readPackage(runner, rest)
			return
		}
	}
	rest, runs := afterRun(l.Args)
	_, isGateway := after(l.Args, "mcp", "gateway")
	switch {
	case program == "mcpm" && runs && len(rest) == 1 && strings.Contains(rest[0], "/"):
		l.Manager = MCPM
	case program == "mcpm" && len(l.Args) > 1 && (runs || l.Args[0] == "profile"):
		l.Manager = MCPMSh
	case program == "thv":
		l.Manager = ToolHive
	case program == "docker" && isGateway:
		l.Manager = Gateway
	case runs && slices.Contains(engines, program):
		l.readContainer(rest)
	}
}

func afterRun(args []string) ([]string, bool) {
	if rest, runs := after(args, "container", "run"); runs {
		return rest, true
	}
	return after(args, "run")
}

// recogniseRelay knows the programs that only lead to another server.
func (l *Launch) recogniseRelay() {
	name, args := l.Program(), l.Args
	if l.Package != nil {
		name, args = l.Package.Source, l.Package.Args
	}
	switch name {
	case "npm:@smithery/cli", "smithery":
		l.Manager = Smithery
	case "npm:mcp-remote", "mcp-remote":
		if at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "http") }); at >= 0 {
			l.Remote = args[at]
		}
	}
}

// option reads the option at the start of args, and its value if it is among valued.
func option(args []string, valued ...string) (name, value string, rest []string) {
	name, value, joined := strings.Cut(args[0], "=")
	if !strings.HasPrefix(name, "--") && len(name) > 2 && slices.Contains(valued, name[:2]) {
		return name[:2], strings.TrimPrefix(args[0], name[:2]), args[1:]
	}
	if !joined && len(args) > 1 && slices.Contains(valued, name) {
		return name, args[1], args[2:]
	}
	return name, value, args[1:]
}

// shownOption leaves out the value that a short option may have joined to it.
func shownOption(name string) string {
	if strings.HasPrefix(name, "--") {
		return name
	}
	return name[:min(len(name), 2)]
}
