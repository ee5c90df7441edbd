package capture

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpm/apply/probe"
	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/npm"
	"mcpm/providers/npm/scripts"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

const scriptTimeout = 10 * time.Minute

// runScripts runs the install scripts that the stack allows, in a tree that has just been unpacked. The scripts get
// a strict sandbox, no secrets, a temporary home folder, and only the hosts that the server itself may reach.
func runScripts(
	ctx context.Context, ws *workspace.Workspace, install change.Install, record state.Record, dir string,
) error {
	server := record.Servers[install.Server]
	if len(server.Package.Scripts) == 0 {
		return nil
	}
	dir, err := disk.Resolve(dir)
	if err != nil {
		return err
	}
	listed, err := npm.Scripts(install.Pinned.Pin, install.Pinned.Files, dir, server.Package.Scripts)
	if err != nil || len(listed) == 0 {
		return err
	}
	support := confine.Probe()
	if support.Level == confine.None {
		return remedy.With(fmt.Errorf("install scripts run only in a sandbox, and this machine has none: %s", support.Why),
			"Remove the server's allow_scripts")
	}
	home, err := os.MkdirTemp(filepath.Dir(dir), store.ScriptHomePrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(home) }()

	_, block := record.ConfineOf(install.Server)
	site := grants.Site{Machine: ws.Machine, Home: ws.Home, Root: record.Root, Record: record}
	hidden := site.Hidden()
	sandbox := confine.Sandbox{
		Level: support.Level, Tier: stack.Strict, Write: []string{dir}, Hidden: hidden, Home: home, Network: block.Network,
	}
	routeEnv, err := site.AddRoute(ctx, &sandbox, block)
	if err != nil {
		return err
	}
	node := "/usr/bin/node"
	if server.Program != "" {
		node, err = disk.Resolve(server.Program)
		if err != nil {
			return err
		}
		sandbox.ProgramFiles = append(sandbox.ProgramFiles, site.Runtimes(server, hidden)...)
	}
	for _, script := range listed {
		script = script.WithNode(node)
		script.Env = append(script.Env, routeEnv...)
		if err := runScript(ctx, sandbox, script); err != nil {
			return err
		}
	}
	return nil
}

// runScript runs one install script in a sandbox. If the script fails, the error holds its last output.
func runScript(ctx context.Context, sandbox confine.Sandbox, script scripts.Script) error {
	logReader, log, logErr := os.Pipe()
	// Stdin must stay open, because the sandbox stops its command when stdin closes.
	stdin, stdinWriter, inErr := os.Pipe()
	for _, end := range []*os.File{logReader, log, stdin, stdinWriter} {
		defer end.Close()
	}
	if err := errors.Join(logErr, inErr); err != nil {
		return err
	}
	tail := make(chan []string, 1)
	go func() { tail <- probe.LastLines(logReader) }()
	sandbox.OnRefused = func(refusal confine.Refusal) {
		if refusal.Kind == confine.RefusedHost {
			fmt.Fprintf(log, "mcpm: the sandbox kept it from %s\n", refusal.Target)
		}
	}

	ctx, stop := context.WithTimeout(ctx, scriptTimeout)
	defer stop()
	status, err := confine.Run(ctx, sandbox, confine.Command{
		Path: "/bin/sh", Args: []string{"-c", "exec </dev/null; " + script.Line}, Env: script.Env, Dir: script.Dir,
		Stdin: stdin, Stdout: log, Stderr: log,
	})
	log.Close()
	if err != nil || status == 0 {
		return err
	}
	return remedy.With(fmt.Errorf("the %s script of %s exited with status %d\n%s", script.Event, script.Package, status,
		strings.Join(<-tail, "\n")),
		"It can write only to its tree, and reach only the hosts in the server's confine block")
}
