package author

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"mcpm/plan"
	"mcpm/plan/config"
	"mcpm/plan/profile"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/registry"
	"mcpm/spec/credential"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// AddOptions describe the server to add, and its sandbox.
type AddOptions struct {
	// Server is the block to write. Add fills in its maps, so they must not be nil.
	Server edit.Server
	// Read, Write, Sockets and Network are granted along with the needs in the server's profile. Paths may contain
	// references such as ${path.root}.
	Read, Write, Sockets, Network []string
	// NoConfine is true if the server is to get no confine block.
	NoConfine bool
	// Vars holds the values of the stack's variables.
	Vars map[string]string
	// AskInput, if set, asks the user for a value that a registry entry requires. It returns "" if the user gives none.
	AskInput func(name, description string) (string, error)
}

// AddResult says what [Add] wrote, and what is left for the user to do.
type AddResult struct {
	// Text is the text added to the stack.
	Text string
	// Secrets names the secrets that the server uses.
	Secrets []string
	// Notes holds sentences to show to the user. Optional describes the settings that the block could also have.
	Notes, Optional []string
}

// adder holds the state of one call to [Add].
type adder struct {
	AddOptions
	ws *workspace.Workspace
	// target is the stack to which the server is added.
	target profile.Destination
	result AddResult
	// offer is the package or URL that was chosen from the entry in an MCP registry. It is nil for other sources.
	offer *registry.Offer
	// existingSecrets names the secrets that are declared or stored. It is set along with offer.
	existingSecrets []string
	// confine holds the server's confine block, if it gets one. folders lists the folders to create for its grants.
	confine []edit.Block
	folders []string
}

// Add appends a server to the stack, unless the result would not be valid. If mcpm has a profile of the server, Add
// also writes the secrets, settings and sandbox that the profile calls for.
func Add(ctx context.Context, ws *workspace.Workspace, options AddOptions) (AddResult, error) {
	for _, name := range options.Server.Secrets() {
		if credential.In("", name) != "" {
			return AddResult{}, remedy.With(errors.New("--secret was given what looks like a value"),
				"Give only the variable's name; \"mcpm secret set\" then asks for the value")
		}
	}
	file, err := fileToExtend(ws)
	if err != nil {
		return AddResult{}, err
	}
	a := adder{AddOptions: options, ws: ws}
	a.target = profile.Destination{Stack: &stack.Stack{}, Outline: edit.OutlineOf(file)}
	// The stack may be invalid only because it refers to this server. Any other error is reported by write.
	if current, err := config.Evaluate(ctx, ws, file, a.Vars); err == nil {
		a.target.Stack = current.Stack
	}
	a.makePathsPortable()
	if err := a.completeFromRegistry(ctx); err != nil {
		return AddResult{}, err
	}
	a.followProject()
	if err := a.completeFromProfile(); err != nil {
		return AddResult{}, err
	}
	err = a.write(ctx, file)
	return a.result, err
}

// makePathsPortable rewrites the paths that a Windows user has typed, so that the stack works on other systems too.
func (a *adder) makePathsPortable() {
	for _, words := range [][]string{a.Server.Command, a.Server.Args} {
		for i, word := range words {
			words[i] = disk.PortablePath(a.ws.Root(), word)
		}
	}
	if len(a.Server.Command) > 0 {
		a.Server.Command[0] = disk.PortableProgram(a.ws.Root(), a.Server.Command[0])
	}
	for name, value := range a.Server.Env {
		a.Server.Env[name] = disk.PortablePath(a.ws.Root(), value)
	}
}

func (a *adder) note(format string, args ...any) {
	a.result.Notes = append(a.result.Notes, fmt.Sprintf(format, args...))
}

// write appends the new blocks to the stack file. It saves the file only if the result is valid and has no credential.
func (a *adder) write(ctx context.Context, file diag.File) (err error) {
	sizeBefore := len(file.Text())
	file.Data, err = edit.AddServer(file, a.Server)
	if err != nil {
		return err
	}
	file.Data = edit.Append(file, a.confine)
	cfg, err := config.Evaluate(ctx, a.ws, file, a.Vars)
	if err != nil {
		return err
	}
	if err := plan.Validate(a.ws, cfg); err != nil {
		return err
	}
	if locations := cfg.Rules.Servers[a.Server.Name].Credentials; len(locations) > 0 {
		return remedy.With(
			fmt.Errorf("%s holds what looks like a credential, and the stack is meant to be committed", locations[0]),
			"Use --secret VARIABLE, and then \"mcpm secret set\"")
	}
	a.result.Text, a.result.Secrets = strings.TrimSpace(string(file.Text()[sizeBefore:])), a.Server.Secrets()
	for _, folder := range a.folders {
		if err := a.createFolder(folder); err != nil {
			return err
		}
	}
	return save(a.ws, file)
}

// createFolder creates a folder for a server's output. Its .gitignore ignores everything but itself, so that every
// checkout has the folder and nobody commits the output.
func (a *adder) createFolder(folder string) error {
	path, err := a.ws.Repo.Resolve(filepath.Join(a.ws.Root(), folder, ".gitignore"))
	if err != nil || disk.Exists(path) {
		return err
	}
	a.note("Created %s/.gitignore. Commit it, because a confined server cannot create its folder.", folder)
	return disk.Write(path, []byte("*\n!.gitignore\n"), disk.Shared)
}
