package plan

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/providers/container"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// followClaim gives a server the arguments, variables or URL of its locked entry in the MCP registry.
func (t *translation) followClaim(server stack.Server) (stack.Server, bool) {
	offer, err := t.Supply.Offer(t.desired.Pins[server.Name])
	if offer == nil && err == nil {
		return server, true
	}
	address := addr.Server(server.Name).String()
	if err != nil {
		t.refuse(server.Range, "The lock of "+address+" is damaged",
			err.Error()+`. Restore it from git, or run "mcpm lock".`)
		return server, false
	}
	bound, err := offer.Bind(server.Inputs, server.Env)
	if err != nil {
		for problem := range strings.Lines(err.Error()) {
			t.refuse(server.Range, address+" does not fit its registry entry", strings.TrimSpace(problem))
		}
		return server, false
	}
	if bound.Remote != nil && (len(server.Args)+len(server.PassEnv) > 0 || server.Cwd != "" || server.Repository != "") {
		t.refuse(server.Range, address+" leads to a URL",
			"Remove its args, pass_env, cwd and repository, which are for a package.")
	}
	server.Args, server.Env, server.Remote, server.SecretHeaders = slices.Concat(bound.Args, server.Args), bound.Env, bound.Remote, bound.SecretHeaders
	if bound.Remote == nil && server.Needed() {
		t.refuse(server.Range, address+" leads to a package", "Remove its tls_pin, resume and oauth, which are for a URL.")
	}
	return server, true
}

// addServer returns the command that starts the server without mcpm.
func (t *translation) addServer(server stack.Server) (direct []stack.Text) {
	recorded := state.Server{
		Command:  t.bindHome(server.Command),
		Remote:   remoteOf(server),
		Args:     t.bindHome(server.Args),
		Env:      map[string]stack.Text{},
		Cwd:      server.Cwd.Bind(stack.RefHome, t.Machine.Home),
		PassEnv:  server.PassEnv,
		Direct:   server.Launch == stack.LaunchDirect && server.Remote == nil,
		Disabled: !server.Enabled,
	}
	for name, value := range server.Env {
		recorded.Env[name] = value.Bind(stack.RefHome, t.Machine.Home)
	}
	var program string
	switch {
	case server.Package != nil:
		recorded.Package, direct = t.pinnedPackage(server)
		if recorded.Package == nil {
			// There is no pin yet; a stand-in lets the rest of the entry be checked.
			return []stack.Text{stack.Literal(server.Package.Source.Name)}
		}
		program = recorded.Package.Runtime
	case server.Remote == nil:
		direct, program = server.Command, recorded.Command[0].String()
	}
	if program != "" && !recorded.Direct && !recorded.Disabled {
		recorded.Program = t.findProgram(addr.Server(server.Name), program)
	}
	t.desired.Record.Servers[server.Name] = recorded
	return direct
}

func (t *translation) pinnedPackage(server stack.Server) (*state.Package, []stack.Text) {
	pinned, ok := t.desired.Pins[server.Name]
	switch {
	case !ok:
		return nil, nil
	case server.Remote != nil:
		return &state.Package{Pin: pinned.Pin}, nil
	}
	program, tree, err := t.Supply.Program(*server.Package, pinned.Pin)
	if err != nil {
		t.refuse(server.Range, "Cannot tell how to start "+addr.Server(server.Name).String(), err.Error())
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
		t.placeImage(server, pkg)
		program.Direct = container.DirectCommand(program.Image, keysOf(server.Env))
	}
	pkg.Scripts = server.AllowScripts
	if len(pkg.Scripts) > 0 {
		if !strings.HasPrefix(pinned.Pin.Source, "npm:") {
			t.refuse(server.Range, addr.Server(server.Name).String()+" has no install scripts",
				"Only npm packages do. Remove allow_scripts.")
		}
		// What the scripts leave is part of the tree, so it is not shared with those who run none.
		pkg.Tree += fmt.Sprintf("-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", pkg.Scripts)))
	}
	var direct []stack.Text
	for _, word := range program.Direct {
		direct = append(direct, stack.Literal(word))
	}
	return pkg, direct
}

// placeImage has a confined image unpacked where mcpm's own sandbox can run it, and else leaves it to an engine.
func (t *translation) placeImage(server stack.Server, pkg *state.Package) {
	summary := addr.Server(server.Name).String() + " runs in a container"
	if server.Cwd != "" {
		t.refuse(server.Range, summary, "It starts where its image says. Remove cwd.")
	}
	// These are refused on every machine, since a teammate's may need the engine.
	for _, name := range union(keysOf(server.Env), server.PassEnv) {
		if err := container.CheckEnvName(name); err != nil {
			t.refuse(server.Range, summary, err.Error())
		}
	}
	name, block := t.desired.Record.ConfineOf(server.Name)
	if confine.Level(block.Level) == confine.Namespaces {
		pkg.Unpacked, pkg.Runtime, pkg.Tree = true, "", t.Supply.Images().UnpackedKey(pkg.Pin)
		return
	}
	pkg.EngineEnv = container.EngineEnv(os.Environ())
	if err := container.CheckNetwork(block.Network); err != nil && server.Enabled {
		what, advice := remedy.Split(err)
		t.note(finding.Error, finding.ConfineUnavailable, addr.Confine(name),
			fmt.Sprintf("%s under %s here: %s", summary, pkg.Runtime, what), strings.TrimSuffix(advice, ".")+".")
	}
}
