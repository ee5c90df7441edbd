package launch

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"mcpm/guard/confine"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

// container is one that Docker or Podman confines. An engine guards a path with a mount, which ends when the file is
// replaced and cannot hold a name that is free. So the container is killed when either happens.
type runningContainer struct {
	name    string
	server  addr.Address
	guarded *confine.Watch
}

func (l launcher) newContainer(sandbox *confine.Sandbox) *runningContainer {
	if sandbox == nil || len(confine.EngineGaps(*sandbox)) == 0 {
		return nil
	}
	return &runningContainer{
		name: "mcpm-" + strings.ToLower(rand.Text()), server: l.address, guarded: confine.NewWatch(*sandbox),
	}
}

func (c *runningContainer) options() []string {
	if c == nil {
		return nil
	}
	return []string{"--name=" + c.name}
}

// watch returns a context that ends once a guarded path has changed. It has the engine kill the container first, since
// that could ignore a signal and outlive the engine's client.
func (c *runningContainer) watch(ctx context.Context, engine Process, log io.Writer) (_ context.Context, stop func()) {
	const patience = 10 * time.Second
	running, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		path := c.guarded.Wait(running)
		if path == "" {
			return
		}
		fmt.Fprintln(log, "mcpm:",
			printable.Line(fmt.Sprintf("%s was stopped, since %s was made or replaced, and a container "+
				"engine cannot guard it then. If that was not you, look at the file before you restart the server.", c.server,
				path)))
		killing, giveUp := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer giveUp()
		kill := exec.CommandContext(killing, engine.Argv[0], "kill", c.name)
		kill.Env, kill.Dir = engine.Env, engine.Dir
		_ = kill.Run() // It may have ended already.
	}()
	return running, func() { cancel(); <-done }
}
