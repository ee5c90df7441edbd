package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/guard/launch/refusals"
	"mcpm/providers/container"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/providers/variables"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// browserVariables switch off Chromium's own sandbox, which cannot be nested inside mcpm's, in the two libraries that
// servers use to drive a browser.
var browserVariables = []string{"PLAYWRIGHT_MCP_SANDBOX=false", "PUPPETEER_DANGEROUS_NO_SANDBOX=true"}

// confine gives the process its sandbox, unless the server runs unconfined.
func (l launcher) confine(ctx context.Context, site grants.Site, block state.Confine, process *Process) error {
	name, _ := l.record.ConfineOf(l.address.Name())
	address := addr.Confine(name)
	switch unavailable := confine.Level(block.Level) == confine.None && !l.server.ConfinedByEngine(); {
	case name == "":
		return nil
	case unavailable && block.Optional:
		l.warn("%s runs unconfined: this machine has no sandbox, and %s has required = false", l.address, address)
		return nil
	case unavailable:
		return remedy.With(fmt.Errorf("%s needs %s, and this machine has no sandbox", l.address, address),
			"\"mcpm plan\" in %s says why; with required = false in that block it starts unconfined", l.record.Root)
	}
	sandbox, missing, err := site.Sandbox(block)
	if err != nil {
		return fmt.Errorf("%s cannot start in %s: %w", l.address, address, err)
	}
	if l.usesProject() && block.Tier != stack.Strict {
		sandbox.Project = append(sandbox.Project, site.ProjectFolders(l.values[stack.RefProject])...)
	}
	for _, path := range missing {
		l.warn("%s grants %s, which does not exist", address, path)
	}
	process.sandboxEnv, err = site.AddRoute(ctx, &sandbox, block)
	if err != nil {
		return fmt.Errorf("%s cannot start in %s: %w", l.address, address, err)
	}
	process.sandboxEnv = append(process.sandboxEnv, browserVariables...)
	process.site, process.sandbox = site, &sandbox
	process.refusals = &refusals.Log{
		Site: site, Block: block, BlockAddress: address, ServerAddress: l.address, Warn: l.warn,
	}
	sandbox.FakeHost = l.options.FakeHost
	if l.options.ServerHome != "" {
		// ServerHome is set for a capture, which can write only to temporary folders, so nothing needs protecting.
		sandbox.Protected, sandbox.RecomputeProtected = nil, nil
	}
	return l.prepareHome(site, block, process)
}

// prepareHome creates a confined server's private home folder, and links the granted paths into it.
func (l launcher) prepareHome(site grants.Site, block state.Confine, process *Process) (err error) {
	sandbox := process.sandbox
	home := cmp.Or(l.options.ServerHome, l.checkout.ServerHome(l.address.Name()))
	if err := os.MkdirAll(home, disk.Private.Dir); err != nil {
		return err
	}
	sandbox.Home, err = disk.Resolve(home)
	// A capture, which sets ServerHome, and a container image get no links to the user's home folder.
	if err != nil || l.options.ServerHome != "" || l.server.Package != nil && l.server.Package.Image != "" {
		return err
	}
	process.Renamed, err = site.LinkHome(block, sandbox.Home)
	if err := site.CopyBrowserAuthorities(block, sandbox.Home); err != nil {
		l.warn("a browser in %s may not trust your certificate authorities: %v", l.address, err)
	}
	for _, path := range process.Renamed {
		l.warn("%s now uses a granted path in your home folder, and its own copy was moved to %s", l.address, path)
	}
	if err != nil {
		return remedy.With(fmt.Errorf("cannot link the grants of %s into its home: %w", l.address, err),
			"Remove what is in the way from %s", sandbox.Home)
	}
	return nil
}

// usesProject reports whether the server's settings use path.project.
func (l launcher) usesProject() (found bool) {
	l.server.WithTexts(func(text stack.Text) stack.Text {
		found = found || text.Bind(stack.RefProject, "") != text
		return text
	})
	return found
}

func (l launcher) warn(format string, args ...any) {
	fmt.Fprintln(l.log, "mcpm:", printable.Line(fmt.Sprintf(format, args...)))
}

// exposeProgram makes the server's own program and package readable inside its sandbox.
func (l launcher) exposeProgram(process *Process) error {
	sandbox := process.sandbox
	program, err := disk.Resolve(process.Argv[0])
	if err != nil {
		return err
	}
	sandbox.PackageCopy = process.tree.path
	if l.server.Program != "" {
		interpreter, err := disk.Resolve(l.server.Program)
		if err != nil {
			return err
		}
		process.searchDirs = append(process.searchDirs, filepath.Dir(interpreter))
	}
	// Refuse a program that the sandbox does not expose already. A server could have replaced its program with a symlink
	// to a file that it is not allowed to read.
	visible := slices.Concat(sandbox.Read, sandbox.Write, sandbox.ProgramFiles)
	ownFiles := append([]string{sandbox.PackageCopy}, sandbox.ProgramFiles...)
	if !grants.Covers(ownFiles, program) && (!grants.Covers(visible, program) || grants.Covers(sandbox.Hidden, program)) {
		return remedy.With(fmt.Errorf(
			"the program of %s resolves to %s, which is hidden, or has changed since the last apply", l.address,
			program),
			"If it was upgraded, run \"mcpm apply\" in %s", l.record.Root)
	}
	// Keep the symlink's path if the sandbox exposes it, because some programs depend on the path that they were
	// started by.
	if !sandbox.Exposes(runtime.GOOS, process.Argv[0]) {
		process.Argv[0] = program
	}
	return nil
}

// useUnpackedImage sets the process to run the entry point of an unpacked container image, in the image's environment.
// args and declared hold the server's own arguments and variables.
func (l launcher) useUnpackedImage(process *Process, args []string, declared map[string]string) error {
	tree := process.tree.path
	config, err := container.ReadConfig(tree)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = config.Cmd
	}
	process.Argv = slices.Concat(config.Entrypoint, args)
	if len(process.Argv) == 0 || process.sandbox == nil {
		return remedy.With(fmt.Errorf("the image of %s names no program, or is no longer confined", l.address),
			"Give the server args that start with one, and run \"mcpm apply\" in %s", l.record.Root)
	}
	values := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	for _, variable := range slices.Concat(config.Env, process.sandboxEnv) {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	maps.Copy(values, declared)
	process.Env, process.Dir = variables.Build(nil, nil, values), filepath.Join("/", config.WorkingDir)
	process.sandbox.Image = filepath.Join(tree, container.RootDir)
	return nil
}

// engineOptions translates the sandbox into the mounts and flags for Docker or Podman.
func (l launcher) engineOptions(sandbox *confine.Sandbox) ([]string, error) {
	if sandbox == nil {
		return nil, nil
	}
	return container.GrantArgs(container.Grants{
		Read: slices.Concat(sandbox.Read, confine.PresentSockets(*sandbox)), Write: sandbox.Write,
		Protected: sandbox.Protected, Hidden: sandbox.Hidden,
		Home: sandbox.Home, Network: sandbox.Network, UID: os.Getuid(), GID: os.Getgid(), Engine: l.server.Package.Runtime,
	})
}
