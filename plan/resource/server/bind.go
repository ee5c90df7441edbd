package server

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"mcpm/guard/confine"
	"mcpm/plan/resource"
	"mcpm/providers/container"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Bind fills in path.home, decides how each image runs, and finds each server's program.
func (*Kind) Bind(b *resource.Binding) {
	if b.RepoOnly {
		return
	}
	bindBundles(b)
	for name, server := range b.Record.Servers {
		server = server.WithTexts(b.ExpandHome)
		var program string
		if server.Package != nil {
			server.Package = bindPackage(b, name, server)
			program = server.Package.Runtime
		} else if server.Remote == nil {
			program = server.Command[0].String()
		}
		if program != "" && !server.Direct && !server.Disabled {
			server.Program = findProgram(b, name, server.Package, program)
		}
		b.Record.Servers[name] = server
		// The copy of the server that a capture starts needs the same package and program.
		b.UpdateServer(name, func(s *state.Server) { s.Package, s.Program = server.Package, server.Program })
		// A disabled server may still be asked for its tools. Its program is looked up if it is a bare name, but nothing is
		// reported if it is missing.
		if captureSpec, hasSpec := b.CaptureSpecs[name]; hasSpec && server.Disabled && !strings.ContainsAny(program, `/\`) {
			captureSpec.Server.Program = resource.LookPath(program)
			b.CaptureSpecs[name] = captureSpec
		}
	}
}

// findProgram returns the path of a server's program. If a package needs another interpreter than the one on the PATH,
// it also sets pkg.Tree, because each interpreter has its own installed tree.
func findProgram(b *resource.Binding, name string, pkg *state.Package, program string) string {
	// If a tree is already installed for the interpreter on the PATH, that interpreter fits, and need not be started to
	// ask for its version.
	if pkg != nil && !disk.Exists(b.Workspace.Home.Store().Path(pkg.Tree)) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if other, tree := b.Sources.FindRuntime(ctx, b.Pins[name]); other != "" {
			pkg.Tree = tree
			return other
		}
	}
	return b.FindProgram(addr.Server(name), program)
}

// bindPackage returns a package as it runs on this machine, and reports what keeps it from running here. A confined
// image is unpacked if mcpm's own sandbox can run it, and any other image runs under Docker or Podman.
func bindPackage(b *resource.Binding, name string, server state.Server) *state.Package {
	pkg := *server.Package
	if pkg.Image == "" {
		if len(pkg.Scripts) > 0 && !server.Disabled && b.Workspace.SandboxSupport().Level == confine.None {
			b.AddFinding(finding.Warning, finding.ConfineUnavailable, addr.Server(name),
				fmt.Sprintf("%s cannot be installed here, because its install scripts run only in a sandbox: %s",
					addr.Server(name), b.Workspace.SandboxSupport().Why),
				`Remove its allow_scripts, or give it "enabled = var.NAME" and switch it off in `+stack.LocalFileName+".")
		}
		return &pkg
	}
	sandboxName, sandbox := b.Record.ConfineOf(name)
	if sandboxName != "" && b.Workspace.SandboxSupport().Level == confine.Namespaces {
		pkg.Unpacked, pkg.Runtime, pkg.Tree = true, "", b.Sources.Images().UnpackedKey(pkg.Pin)
		return &pkg
	}
	pkg.EngineEnv = container.EngineEnv(os.Environ())
	server.Package = &pkg
	if err := container.CheckNetwork(sandbox.Network); err != nil && !server.Disabled && server.ConfinedByEngine() {
		problem, advice := remedy.Split(err)
		b.AddFinding(finding.Error, finding.ConfineUnavailable, addr.Confine(sandboxName),
			fmt.Sprintf("%s runs in a container under %s here: %s", addr.Server(name), pkg.Runtime, problem),
			strings.TrimSuffix(advice, ".")+".")
	}
	return &pkg
}
