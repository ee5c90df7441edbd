package launch

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"mcpm/guard/confine"
	"mcpm/providers/process"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

// runningContainer is a container that Docker or Podman confines. They protect a path by mounting over it. That
// protection is lost when the file is replaced, and is impossible for a path that does not exist yet, so mcpm kills the
// container when a protected path is replaced or created.
type runningContainer struct {
	name    string
	server  addr.Address
	watcher *confine.Watch
	// killed is set once mcpm has killed the container. The user must look at the path before the server starts again.
	killed atomic.Bool
}

// trackContainer starts to track a sandbox's protected paths. It returns nil if the container's mounts are protection
// enough.
func (l launcher) trackContainer(sandbox *confine.Sandbox) *runningContainer {
	if sandbox == nil || len(confine.EngineGaps(*sandbox)) == 0 {
		return nil
	}
	return &runningContainer{
		name: "mcpm-" + strings.ToLower(rand.Text()), server: l.address, watcher: confine.NewWatch(*sandbox),
	}
}

// options returns the options for Docker or Podman that name the container, so that it can be killed. c may be nil.
func (c *runningContainer) options() []string {
	if c == nil {
		return nil
	}
	return []string{"--name=" + c.name}
}

// watch returns a context that is cancelled when a protected path changes. Before it cancels, it has Docker or Podman
// kill the container, because a container can ignore a signal and outlive the command that started it.
func (c *runningContainer) watch(ctx context.Context, engine Process, log io.Writer) (_ context.Context, stop func()) {
	const killTimeout = 10 * time.Second
	running, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		path := c.watcher.Wait(running)
		if path == "" {
			return
		}
		c.killed.Store(true)
		fmt.Fprintln(log, "mcpm:", printable.Line(fmt.Sprintf(
			"%s was stopped, since %s was made or replaced, and a container engine cannot protect it then. "+
				"If that was not you, look at the file before you restart the server.", c.server, path)))
		killCtx, cancelKill := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
		defer cancelKill()
		kill := exec.CommandContext(killCtx, engine.Argv[0], "kill", c.name)
		kill.Env, kill.Dir = engine.Env, engine.Dir
		_ = process.Run(kill) // The container may have exited already.
	}()
	return running, func() { cancel(); <-done }
}
