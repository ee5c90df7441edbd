// Package launcher identifies the server that a client's entry starts, behind shells, package runners, container
// engines and other managers' wrappers. It only parses the command line, and runs nothing.
package launcher

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mcpm/providers/clients"
)

// Launch is an entry with its wrappers removed. Its Command and Args still form a complete command line.
type Launch struct {
	clients.Entry
	// Package is the package or image that a package runner such as npx, or a container engine, starts. It is nil if none
	// was recognised.
	Package *Package
	// WhyUnpinnable says why a pinned source would not start the same code as the command. The text may name options,
	// but never quotes their values.
	WhyUnpinnable string
	// Fetcher is the program that downloads code each time the entry starts.
	Fetcher string
	// Remote is the URL that mcp-remote connects to.
	Remote string
	// ByPath is true if the program or a wrapper is given as a path. Its name then proves nothing, since any file can
	// be called npx.
	ByPath bool
	// ThroughCmd is true if a removed wrapper was cmd.exe, which expands %NAME%.
	ThroughCmd bool
	// Guarded is true if a removed wrapper was the "guard run" command of mcpm or of getmcpm.
	Guarded bool
	// Manager is set if another program chooses and starts the server.
	Manager Manager
}

// Package is a server that comes from a registry.
type Package struct {
	// Source, Version and Bin use the syntax of a stack.
	Source, Version, Bin string
	// Latest is true if the entry asks for the newest release, even when another is installed.
	Latest bool
	// Args and Env go to the server itself. PassEnv names the variables that the server inherits from the client.
	Args    []string
	Env     map[string]string
	PassEnv []string
}

// Manager is another program that starts servers.
type Manager string

// The managers whose entries are recognised.
const (
	// MCPM is this program: "mcpm run STACK/SERVER".
	MCPM Manager = "mcpm"
	// MCPMSh is an unrelated tool whose command is also called mcpm: "mcpm run NAME".
	MCPMSh   Manager = "mcpm.sh"
	Smithery Manager = "Smithery"
	ToolHive Manager = "ToolHive"
	Gateway  Manager = "Docker's MCP gateway"
)

// Parse removes the wrappers from an entry, and identifies the server that the entry starts.
func Parse(entry clients.Entry) Launch {
	const maxWrappers = 8
	// Another program behind wsl.exe stays wrapped, because it would be a different program outside WSL.
	if inner := clients.WithoutWSL(entry); programName(inner.Command) == string(MCPM) {
		entry = inner
	}
	l := Launch{Entry: entry}
	l.Args, l.Env = slices.Clone(entry.Args), map[string]string{}
	maps.Copy(l.Env, entry.Env)
	l.ByPath = strings.ContainsAny(l.Command, `/\`)
	for i := 0; i < maxWrappers && l.unwrap(); i++ {
		l.ByPath = l.ByPath || strings.ContainsAny(l.Command, `/\`)
	}
	l.Fetcher = FetcherIn(append([]string{l.Program()}, l.Args...))
	l.recognise()
	l.recogniseProxy()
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

// cutWords returns the rest of args, if args starts with the given words.
func cutWords(args []string, words ...string) ([]string, bool) {
	if len(args) < len(words) || !slices.Equal(args[:len(words)], words) {
		return nil, false
	}
	return args[len(words):], true
}

// recognise identifies a command that starts a package runner, a container engine or another manager.
func (l *Launch) recognise() {
	program := l.Program()
	for _, runner := range runners {
		if remainingArgs, ok := cutWords(l.Args, runner.words...); ok && program == runner.program {
			l.readPackage(runner, remainingArgs)
			return
		}
	}
	remainingArgs, runs := cutRun(l.Args)
	_, isGateway := cutWords(l.Args, "mcp", "gateway")
	switch {
	case program == "mcpm" && runs && len(remainingArgs) == 1 && strings.Contains(remainingArgs[0], "/"):
		l.Manager = MCPM
	case program == "mcpm" && len(l.Args) > 1 && (runs || l.Args[0] == "profile"):
		l.Manager = MCPMSh
	case program == "thv":
		l.Manager = ToolHive
	case program == "docker" && isGateway:
		l.Manager = Gateway
	case runs && slices.Contains(engines, program):
		l.readContainer(remainingArgs)
	}
}

// cutRun returns the arguments after a leading "run" or "container run".
func cutRun(args []string) ([]string, bool) {
	if remainingArgs, runs := cutWords(args, "container", "run"); runs {
		return remainingArgs, true
	}
	return cutWords(args, "run")
}

// recogniseProxy identifies the programs that only forward to another server.
func (l *Launch) recogniseProxy() {
	name, args := l.Program(), l.Args
	if l.Package != nil {
		name, args = l.Package.Source, l.Package.Args
	}
	switch name {
	case "npm:@smithery/cli", "smithery":
		l.Manager = Smithery
	case "npm:mcp-remote", "mcp-remote":
		if index := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "http") }); index >= 0 {
			l.Remote = args[index]
		}
	}
}

// cutOption parses the option at the start of args. The options listed in withValue take a value.
func cutOption(args []string, withValue ...string) (name, value string, remainingArgs []string) {
	name, value, joined := strings.Cut(args[0], "=")
	if !strings.HasPrefix(name, "--") && len(name) > 2 && slices.Contains(withValue, name[:2]) {
		return name[:2], strings.TrimPrefix(args[0], name[:2]), args[1:]
	}
	if !joined && len(args) > 1 && slices.Contains(withValue, name) {
		return name, args[1], args[2:]
	}
	return name, value, args[1:]
}

// optionName strips the value that may be attached to a short option, so that the option is safe to show.
func optionName(name string) string {
	if strings.HasPrefix(name, "--") {
		return name
	}
	return name[:min(len(name), 2)]
}
