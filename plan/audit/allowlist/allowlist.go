// Package allowlist implements "mcpm allow-list". It writes the file with which an administrator limits a client to the
// servers of a stack or a module. It never installs that file.
package allowlist

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/resource/client"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/oci"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

// Options say which servers a list admits.
type Options struct {
	// Module, if set, is the source of a module to use instead of the stack, and Inputs holds its inputs.
	Module string
	Inputs map[string]string
	// Stacks names the stacks that run the servers. The default is the checkout's.
	Stacks []string
	// Programs lists the paths at which mcpm is installed. The default is this program's.
	Programs []string
}

// server is one server to admit. If mcpm starts it, entry is empty and runTargets holds each STACK/SERVER that may
// follow "mcpm run".
type server struct {
	name       string
	runTargets []string
	entry      clients.Entry
}

// admitted is what a list has to admit.
type admitted struct {
	servers []server
	// programs lists the ways in which an entry can name mcpm, the likeliest first.
	programs []string
}

// Make returns the content of the administrator's file.
func (f File) Make(ctx context.Context, ws *workspace.Workspace, options Options) ([]byte, error) {
	declared, err := declare(ctx, ws, f.Client, options)
	if err != nil {
		return nil, err
	}
	if len(options.Stacks) == 0 {
		options.Stacks = []string{declared.Stack.Name}
	}
	all := admitted{programs: slices.Clone(options.Programs)}
	if len(all.programs) == 0 {
		all.programs = []string{ws.Executable}
	}
	// An entry in the user's file names mcpm by its full path, and one in a project by its bare name.
	if slices.ContainsFunc(declared.Stack.Clients, func(block stack.Client) bool {
		return block.ID == f.Client && block.Scope == stack.ScopeUser
	}) {
		all.programs = append(all.programs, client.Command)
	} else {
		all.programs = slices.Insert(all.programs, 0, client.Command)
	}
	isInStack := slices.ContainsFunc(declared.Stack.Clients,
		func(block stack.Client) bool { return block.ID == f.Client })
	for _, launch := range declared.Launches {
		// A client outside the stack gets the servers that all the others get, as it would if added in stack.local.hcl.
		isForAll := len(launch.Clients) == len(declared.Stack.Clients)
		if getsServer := slices.Contains(launch.Clients, f.Client) || !isInStack && isForAll; !getsServer {
			continue
		}
		next := server{name: launch.EntryName}
		if next.entry, err = f.plainEntry(declared, launch); err != nil {
			return nil, err
		}
		if next.entry.Command == "" && next.entry.URL == "" {
			for _, name := range sorted.Union(options.Stacks) {
				next.runTargets = append(next.runTargets, name+"/"+launch.Name)
			}
		}
		all.servers = append(all.servers, next)
	}
	return f.render(all)
}

// declare evaluates the stack with its default values, so that nobody's local choices end up in the list.
func declare(
	ctx context.Context, ws *workspace.Workspace, clientID string, options Options,
) (*resource.Declaration, error) {
	const repair = false
	modules, pins := config.ModuleResolver(ws, repair), pinning.Set{}
	for _, name := range options.Stacks {
		if _, err := addr.Parse(addr.Stack(name).String()); err != nil {
			return nil, remedy.With(fmt.Errorf("%q is not the name of a stack", name), "Use the label of its stack block")
		}
	}
	var file diag.File
	switch {
	case options.Module == "":
		current, err := modules.Current()
		if err == nil {
			file, err = config.StackFile(ws)
		}
		if err != nil {
			return nil, err
		}
		pins = current.Set()
	case len(options.Stacks) == 0:
		return nil, remedy.With(errors.New("a server's command has the name of its stack, which a module does not know"),
			"Add --stack NAME for each stack that uses the module")
	default:
		file, modules.Fetch = stackWithModule(clientID, options), true
	}
	cfg, err := config.EvaluateDefaults(ctx, file, modules)
	if err != nil {
		return nil, err
	}
	declared := plan.Declare(cfg, resource.Desired{Pins: pins}, ws.Sources)
	if declared.Diagnostics.HasErrors() {
		return nil, &diag.Error{Diagnostics: declared.Diagnostics, Files: cfg.Files}
	}
	return declared, nil
}

// stackWithModule returns the text of a stack that has only the given client and the module in the options.
func stackWithModule(clientID string, options Options) diag.File {
	source, version := options.Module, ""
	if image, published := strings.CutPrefix(source, stack.ModuleKind+":"); published {
		image, version = oci.CutVersion(image)
		source = stack.ModuleKind + ":" + image
	}
	lines := []string{
		"stack " + syntax.Quote(options.Stacks[0]) + " {}", "client " + syntax.Quote(clientID) + " {}",
		`module "given" {`, "source = " + syntax.Quote(source),
	}
	if version != "" {
		lines = append(lines, "version = "+syntax.Quote(version))
	}
	lines = append(lines, "inputs = {")
	for _, name := range sorted.Keys(options.Inputs) {
		lines = append(lines, syntax.Quote(name)+" = "+syntax.Quote(options.Inputs[name]))
	}
	return diag.File{Name: "--module", Data: []byte(strings.Join(lines, "\n") + "\n}\n}\n")}
}

// plainEntry returns the URL or command with which the client starts a server by itself, or the zero entry if the
// client calls mcpm.
func (f File) plainEntry(declared *resource.Declaration, launch resource.Launch) (clients.Entry, error) {
	address, direct := addr.Server(launch.Name), launch.Launch == stack.LaunchDirect
	recorded, pinned := declared.Record.Servers[launch.Name]
	switch {
	case !pinned && (direct || launch.Package.Source.Kind == stack.MCPRegistryKind && !declared.Guarded(launch.Name)):
		return clients.Entry{}, remedy.With(fmt.Errorf("the entry of %s depends on its pin, and it has none", address),
			`Run "mcpm lock" in a stack that has this server, and make the list there`)
	case launch.Remote != nil:
		entry := clients.Entry{URL: launch.Remote.URL, Transport: launch.Remote.Transport}
		reader, _ := clients.Lookup(f.Client)
		_, err := reader.Format(stack.ScopeProject).Normalize(entry)
		if direct || !recorded.Bridged && !errors.Is(err, clients.ErrNoURL) {
			return entry, nil
		}
	case direct:
		var words []string
		for _, word := range slices.Concat(launch.DirectCommand, launch.Args) {
			if refs := word.Refs(); len(refs) > 0 {
				return clients.Entry{}, remedy.With(
					fmt.Errorf("the command of %s has %s, which differs between machines", address, refs[0]),
					`Remove its launch = "direct"`)
			}
			words = append(words, word.String())
		}
		return clients.Entry{Command: words[0], Args: words[1:]}, nil
	}
	return clients.Entry{}, nil
}
