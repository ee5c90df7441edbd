package server

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/inspect"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/container"
	"mcpm/providers/registry"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/credential"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Declare records each server. A server whose pin is missing is left out of the record. It is still added to
// d.Launches, with a placeholder command, so that its entries in the clients' files can be validated.
func (*Kind) Declare(d *resource.Declaration) {
	d.CaptureSpecs = map[string]resource.CaptureSpec{}
	for _, block := range d.Stack.Servers {
		d.Declared = append(d.Declared, resource.Instance{
			Address: addr.Server(block.Name), Disabled: !block.IsOn(),
			Upgradable: block.Package != nil || block.Remote != nil,
		})
		if block, ok := withRegistryEntry(d, block); ok {
			d.Launches = append(d.Launches, resource.Launch{Server: block, DirectCommand: declare(d, block)})
		}
	}
	for _, block := range d.Config.Defaults.Servers {
		declareCapture(d, block)
	}
}

// withRegistryEntry gives a server the arguments, variables or URL of its locked entry in the MCP registry. If the
// entry cannot be used, it reports why and returns false.
func withRegistryEntry(d *resource.Declaration, server stack.Server) (stack.Server, bool) {
	offer, err := d.Sources.Offer(d.Pins[server.Name])
	if err == nil && (offer == nil || offer.Kind == registry.KindBundle) {
		return server, true
	}
	address := addr.Server(server.Name).String()
	if err != nil {
		d.Refuse(server.Range, "The lock of "+address+" is damaged",
			err.Error()+`. Restore it from git, or run "mcpm lock".`)
		return server, false
	}
	entry, err := offer.Bind(server.Inputs, server.Env)
	if err != nil {
		for problem := range strings.Lines(err.Error()) {
			d.Refuse(server.Range, address+" does not fit its registry entry", strings.TrimSpace(problem))
		}
		return server, false
	}
	if entry.Remote != nil && (len(server.Args)+len(server.PassEnv) > 0 || server.Cwd != "" || server.Repository != "") {
		d.Refuse(server.Range, address+" is a URL in the MCP registry",
			"Remove its args, pass_env, cwd and repository, which are for a package.")
	}
	server.Args, server.Env = slices.Concat(entry.Args, server.Args), entry.Env
	pkg := *server.Package
	pkg.Bin = cmp.Or(pkg.Bin, entry.Program)
	server.Package = &pkg
	noteOmittedArguments(d, server.Name, entry)
	server.Remote, server.SecretHeaders = entry.Remote, entry.SecretHeaders
	if entry.Remote == nil && server.NeedsBridge() {
		d.Refuse(server.Range, address+" is a package in the MCP registry",
			"Remove its tls_pin, resume and oauth, which are for a URL.")
	}
	return server, true
}

// noteOmittedArguments names the arguments of a registry entry that its server starts without.
func noteOmittedArguments(d *resource.Declaration, name string, entry registry.BoundOffer) {
	note := func(arguments []string, advice string) {
		if len(arguments) == 0 {
			return
		}
		listed := fmt.Sprintf("%.300q", credential.Hide("", strings.Join(arguments, " ")))
		if why := inspect.Injection(listed); why != "" {
			listed = "text that " + why
		}
		d.AddFinding(finding.Info, finding.ArgumentDropped, addr.Server(name),
			fmt.Sprintf("%s starts without %s from its registry entry", addr.Server(name), listed), advice)
	}
	note(entry.Dropped, "mcpm passes no option to npx, uvx or docker, so a feature that needs one will not work. "+
		"If the server depends on it, give the server a command instead of a source.")
	note(entry.Unset, `To pass an optional flag, set it in inputs without its dashes, to "" if it takes no value.`)
}

// declare adds a server to the record, and returns the command that starts it without mcpm.
func declare(d *resource.Declaration, block stack.Server) (direct []stack.Text) {
	server := state.Server{
		Command:   block.Command,
		Args:      block.Args,
		Env:       block.Env,
		Cwd:       block.Cwd,
		PassEnv:   block.PassEnv,
		AtLaunch:  block.Start == stack.StartAtLaunch,
		StopAfter: block.StopAfter,
		Direct:    block.Launch == stack.LaunchDirect && block.Remote == nil,
		Disabled:  !block.Enabled,
	}
	if remote := block.Remote; remote != nil {
		server.Remote = &state.Remote{
			URL: remote.URL, Transport: remote.Transport, Headers: remote.Headers, Bridge: block.Bridge,
		}
	}
	direct = block.Command
	if block.Package != nil {
		server.Package, direct = declarePackage(d, block)
		if server.Package == nil {
			return []stack.Text{stack.Literal(block.Package.Source.Name)}
		}
	}
	d.Record.Servers[block.Name] = withBundle(d, block, server, "")
	return direct
}

// declarePackage returns a server's package for the record, and the command that starts the package without mcpm.
// It returns nil if there is no pin.
func declarePackage(d *resource.Declaration, block stack.Server) (*state.Package, []stack.Text) {
	pinned, ok := d.Pins[block.Name]
	switch {
	case !ok:
		return nil, nil
	case block.Remote != nil:
		return &state.Package{Pin: pinned.Pin}, nil
	}
	program, tree, err := d.Sources.Program(*block.Package, pinned.Pin)
	if err != nil {
		d.Refuse(block.Range, "Cannot tell how to start "+addr.Server(block.Name).String(), err.Error())
		return nil, nil
	}
	pkg := &state.Package{
		Pin:         pinned.Pin,
		Tree:        tree,
		Runtime:     program.Runtime,
		RuntimeArgs: program.RuntimeArgs,
		Entry:       program.Entry,
		BinDir:      program.BinDir,
		Image:       program.Image,
	}
	if program.Image != "" {
		checkImageSettings(d, block)
		program.Direct = container.DirectCommand(program.Image, sorted.Keys(block.Env))
	}
	if pinned.Pin.IsBundle() && block.Launch == stack.LaunchDirect {
		d.Refuse(block.Range, addr.Server(block.Name).String()+" is a bundle",
			`Only mcpm knows where it is unpacked. Give it launch = "mcpm".`)
		return nil, nil
	}
	pkg.Scripts = block.AllowScripts
	if len(pkg.Scripts) > 0 {
		if !strings.HasPrefix(pinned.Pin.Source, "npm:") {
			d.Refuse(block.Range, addr.Server(block.Name).String()+" has no install scripts",
				"Only npm packages do. Remove allow_scripts.")
		}
		// The scripts' output becomes part of the tree, so servers that run other scripts need a tree of their own.
		pkg.Tree += fmt.Sprintf("-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", pkg.Scripts)))
	}
	var direct []stack.Text
	for _, word := range program.Direct {
		direct = append(direct, stack.Literal(word))
	}
	return pkg, direct
}

// checkImageSettings reports the settings that a server in a container cannot have.
func checkImageSettings(d *resource.Declaration, block stack.Server) {
	summary := addr.Server(block.Name).String() + " runs in a container"
	if block.Cwd != "" {
		d.Refuse(block.Range, summary, "It starts where its image says. Remove cwd.")
	}
	// These names are refused on every machine, since a teammate's machine may need a container engine.
	for _, name := range sorted.Union(sorted.Keys(block.Env), block.PassEnv) {
		if err := container.CheckEnvName(name); err != nil {
			d.Refuse(block.Range, summary, err.Error())
		}
	}
}

// declareCapture adds the spec for capturing a server's tools. The block has the variables' default values.
func declareCapture(d *resource.Declaration, block stack.Server) {
	server, recorded := d.Record.Servers[block.Name]
	if !recorded || server.Direct {
		return
	}
	// Default values that do not fit the registry entry are not the user's mistake, so their diagnostics go to a copy.
	scratch := *d
	scratch.Findings, scratch.Diagnostics = nil, nil
	block, _ = withRegistryEntry(&scratch, block)
	server.Command, server.Args, server.Env, server.Cwd = block.Command, block.Args, block.Env, block.Cwd
	server = withBundle(&scratch, block, server, "")
	server.Disabled = false
	isOff := !block.Enabled && !block.EnabledIsPersonal
	d.CaptureSpecs[block.Name] = resource.CaptureSpec{
		Server: server, Inputs: captureInputs(server), Optional: isOff || neededOnlyLocally(d, block),
		DummyVariables: d.Config.Defaults.DummyVariables,
	}
}

// neededOnlyLocally reports whether a server would need a capture only because of a guard or a client in
// stack.local.hcl, which must not change the lock. block is the server as the whole team has it, without that file.
func neededOnlyLocally(d *resource.Declaration, block stack.Server) bool {
	guards := func(guard stack.Guard) bool { return slices.Contains(guard.Servers, block.Name) }
	if block.Package != nil && block.Remote == nil || block.NeedsBridge() ||
		slices.ContainsFunc(d.Config.Defaults.Guards, guards) {
		return false
	}
	hasLocalClient := len(d.Stack.Clients) > len(d.Config.Defaults.Clients)
	return slices.ContainsFunc(d.Stack.Guards, guards) || block.Remote != nil && hasLocalClient
}

// captureInputs returns the digest of everything that a capture depends on. Locks store this digest, so the field
// names must not change.
func captureInputs(server state.Server) string {
	inputs := struct {
		Digest, Entry string                `json:",omitempty"`
		Files         map[string]string     `json:",omitempty"`
		Scripts       []string              `json:",omitempty"`
		Command, Args []stack.Text          `json:",omitempty"`
		Env           map[string]stack.Text `json:",omitempty"`
		Cwd           stack.Text            `json:",omitempty"`
		Remote        *state.Remote         `json:",omitempty"`
	}{Command: server.Command, Args: server.Args, Env: server.Env, Cwd: server.Cwd, Remote: server.Remote}
	if pkg := server.Package; pkg != nil {
		inputs.Digest, inputs.Entry, inputs.Files, inputs.Scripts = pkg.Pin.Digest, pkg.Entry, pkg.Pin.Files, pkg.Scripts
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(change.JSON(inputs))))
}
