package server

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"mcpm/plan/resource"
	"mcpm/providers/mcpb"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// withBundle gives a server the program, arguments and variables from its bundle's manifest, and makes it start in the
// bundle's folder. It returns any other server unchanged. With an empty goos it ignores the manifest's overrides, so
// that the lock and a review are the same on every system.
func withBundle(d *resource.Declaration, block stack.Server, server state.Server, goos string) state.Server {
	if server.Package == nil || !server.Package.Pin.IsBundle() {
		return server
	}
	address := addr.Server(block.Name)
	if block.Cwd != "" {
		d.Refuse(block.Range, address.String()+" is a bundle",
			"It starts in its own folder, so that it loads no code from another. Remove cwd.")
		return server
	}
	manifest, err := mcpb.Locked(d.Pins[block.Name])
	if err != nil {
		d.Refuse(block.Range, "The lock of "+address.String()+" is damaged",
			err.Error()+`. Restore it from git, or run "mcpm lock".`)
		return server
	}
	launch, err := manifest.Bind(block.Inputs, goos)
	if err != nil {
		for problem := range strings.Lines(err.Error()) {
			d.Refuse(block.Range, address.String()+" does not fit its bundle", strings.TrimSpace(problem))
		}
		return server
	}
	for _, withheld := range launch.Withheld {
		if _, set := block.Env[withheld.Argument]; !set {
			d.AddFinding(finding.Info, finding.ArgumentDropped, address,
				fmt.Sprintf("%s starts without %s from its bundle, which %s", address, withheld.Argument, withheld.Why),
				"If the server needs it, set it in env.")
		}
	}
	server.Cwd = stack.RefBundle.Text()
	pkg := *server.Package
	pkg.Runtime, pkg.RuntimeArgs, pkg.Entry = launch.Runtime, launch.RuntimeArgs, launch.Entry
	maps.Copy(launch.Env, block.Env)
	server.Package, server.Args, server.Env = &pkg, slices.Concat(launch.Args, block.Args), launch.Env
	return server
}

// bindBundles applies what each bundle's manifest says about this operating system.
func bindBundles(b *resource.Binding) {
	if b.Destroying || b.Diagnostics.HasErrors() {
		return
	}
	findingsBefore := b.Findings // Declare has made withBundle's findings already, so they are not added again.
	for _, block := range b.Stack.Servers {
		if server, recorded := b.Record.Servers[block.Name]; recorded && !server.Disabled {
			b.Record.Servers[block.Name] = withBundle(b.Declaration, block, server, runtime.GOOS)
		}
	}
	b.Findings = findingsBefore
	scratch := *b.Declaration // Problems with default values are not the user's, so their diagnostics go to a copy.
	scratch.Findings, scratch.Diagnostics = nil, nil
	for _, block := range b.Config.Defaults.Servers {
		if spec, hasSpec := b.CaptureSpecs[block.Name]; hasSpec {
			spec.Server = withBundle(&scratch, block, spec.Server, runtime.GOOS)
			b.CaptureSpecs[block.Name] = spec
		}
	}
}
