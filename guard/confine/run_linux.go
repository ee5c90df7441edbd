package confine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sync/errgroup"

	"mcpm/guard/confine/jail"
	"mcpm/guard/confine/syscalls"
	"mcpm/spec/remedy"
)

// Main runs the sandbox's helper and exits, if this process was started as one. Any program that calls [Run] must
// call Main first.
func Main() { jail.Main() }

// Run runs a command in a sandbox and returns its exit status, which is 128+n if signal n ended it. It returns an
// error only if the command could not be started.
//
// Signals to this process are forwarded. Everything in the sandbox is killed when the command exits, ctx is
// cancelled or this process dies. It is also killed a few seconds after a SIGTERM or SIGINT, the exit of this
// process's parent, or the closing of the command's input.
func Run(ctx context.Context, sandbox Sandbox, command Command) (status int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1,
		syscall.SIGUSR2)
	defer signal.Stop(signals)
	status, _, err = run(ctx, sandbox, command, signals)
	if err != nil && !errors.As(err, new(*remedy.Error)) {
		err = remedy.With(fmt.Errorf("set up the sandbox: %w", err),
			"Run \"mcpm plan\" to see what is granted and what this machine can confine now")
	}
	return status, err
}

// preparedSandbox is a sandbox that is ready to start.
type preparedSandbox struct {
	plan jail.Plan
	// router is nil if the sandbox has no namespaces.
	router *router
	files  *filePolicy
	// supervised is true once the seccomp supervisor has been started.
	supervised bool
}

// run is like [Run], and also reports whether the sandbox had a seccomp supervisor.
func run(
	ctx context.Context, sandbox Sandbox, command Command, signals <-chan os.Signal,
) (status int, supervised bool, err error) {
	// Starting the helper and preparing its plan each take milliseconds, so they run at the same time.
	var prepared *preparedSandbox
	var preparing errgroup.Group
	preparing.Go(func() (err error) {
		prepared, err = prepare(sandbox, command)
		return err
	})
	helper, startErr := startHelper(sandbox.Level, command)
	err = preparing.Wait()
	switch {
	case startErr != nil && err == nil && prepared.plan.Temp != "":
		_ = os.Remove(prepared.plan.Temp) // The helper would have removed this folder.
		fallthrough
	case startErr != nil:
		return 0, false, cmp.Or(err, startErr)
	case err != nil:
		helper.Cancel()
		_, _ = helper.Wait()
		return 0, false, err
	}
	status, err = prepared.runIn(ctx, helper, signals)
	return status, prepared.supervised, err
}

// runIn has the helper set up the sandbox and start the program, and waits for the program's exit status.
func (s *preparedSandbox) runIn(ctx context.Context, helper *jail.Helper, signals <-chan os.Signal) (int, error) {
	helper.SendPlan(s.plan)
	running, stop := context.WithCancel(ctx)
	defer stop()
	go forwardSignals(running, signals, helper)
	if s.router != nil {
		s.router.listen = helper.Listen
		defer s.router.close()
	}
	if err := helper.WaitStarted(func(file *os.File) error { return s.acceptFile(running, helper, file) }); err != nil {
		_, _ = helper.Wait()
		return 0, err
	}
	return helper.Wait()
}

// acceptFile starts serving a file that the helper sent: one of the router's sockets, or the supervisor's
// notifications.
func (s *preparedSandbox) acceptFile(ctx context.Context, helper *jail.Helper, file *os.File) error {
	supervisor := syscalls.Supervisor{
		InSandbox: helper.Contains, Files: s.files, UnixSockets: s.plan.UnixSockets,
		SuperviseWrites: s.plan.SuperviseWrites,
	}
	if s.router == nil {
		supervisor.Redirector = newRedirector(ctx, s.files.sandbox)
	} else if taken, err := s.router.acceptInitial(ctx, file); taken {
		return err
	} else {
		supervisor.Route = func(to netip.AddrPort) error { return s.router.route(ctx, to) }
	}
	s.supervised = true
	go supervisor.Serve(file)
	return nil
}

// prepare checks that this kernel has the sandbox's level, and works out the helper's plan.
func prepare(sandbox Sandbox, command Command) (*preparedSandbox, error) {
	s := &preparedSandbox{
		plan: jail.Plan{
			ABI: landlockABI(), UnixSockets: syscalls.CanUseSockets(sandbox.Level == Namespaces),
			Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir,
		},
	}
	switch {
	case sandbox.Level != Namespaces && sandbox.Level != Landlock:
		return nil, fmt.Errorf("the level %q does not exist on Linux", sandbox.Level)
	case sandbox.Level == Landlock && s.plan.ABI < minLandlockABI:
		return nil, fmt.Errorf("this kernel lacks version %d of Landlock", minLandlockABI)
	case sandbox.Level == Landlock && sandbox.Image != "":
		return nil, errors.New("an image can be the root only with user namespaces")
	}
	files, err := newView(sandbox, command)
	if err != nil {
		return nil, err
	}
	if sandbox.Level == Namespaces {
		return s, s.planNamespaces(sandbox, files)
	}
	return s, s.planLandlock(sandbox, files)
}

// planNamespaces completes the plan for the level [Namespaces].
func (s *preparedSandbox) planNamespaces(sandbox Sandbox, files *view) error {
	plan, routes := &s.plan, newRouter(sandbox)
	files.sealTemp()
	files.addSystemDatabases(sandbox)
	if sandbox.FakeHost.Container {
		files.addMount(jail.Text, "/.dockerenv", "")
		files.addMount(jail.Empty, "/mnt/volume", "")
	}
	if err := files.mountImage(sandbox.Image); err != nil {
		return err
	}
	s.router, s.files = routes, newFilePolicy(files, sandbox)
	plan.SuperviseWrites = s.files.hasExceptions()
	if plan.ABI < supervisorABI && (plan.SuperviseWrites || sandbox.exposesWholeMachine()) {
		return remedy.With(errors.New(CannotEnforce), CannotEnforceRemedy)
	}
	plan.Namespaces, plan.Home, plan.Hostname = true, files.home, sandbox.FakeHost.Hostname
	plan.Mounts, plan.Rules, plan.Listeners = files.sortedMounts(), s.files.rulesInNamespaces(), routes.initialListeners()
	plan.Env = setVariables(withoutUnlistedProxies(plan.Env, sandbox.Network),
		append(routes.env(), "HOME="+files.home, "TMPDIR="+files.tempDir()))
	return nil
}

// planLandlock completes the plan for the level [Landlock]. It creates the program's temporary folder.
func (s *preparedSandbox) planLandlock(sandbox Sandbox, files *view) (err error) {
	plan := &s.plan
	// Use /tmp regardless of TMPDIR, because no other sandbox can see this part of it.
	plan.Temp, err = os.MkdirTemp(tmpPath, "mcpm-sandbox-")
	if err != nil {
		return err
	}
	plan.Temp, _ = files.resolve(plan.Temp)
	plan.Home = files.home
	if !files.isVisible(plan.Dir) {
		plan.Dir = files.home
	}
	files.addMount(jail.Writable, plan.Temp, plan.Temp)
	files.temp = plan.Temp
	s.files = newFilePolicy(files, sandbox)
	// The supervisor is always needed here, because Landlock does not confine chmod.
	plan.Rules, plan.SuperviseWrites = s.files.rulesWithoutNamespaces(), true
	plan.Env = setVariables(plan.Env, append(redirectorEnv(), "HOME="+files.home, "TMPDIR="+plan.Temp))
	return nil
}

// startHelper starts the helper with the command's streams. A stream that is nil becomes /dev/null.
func startHelper(level Level, command Command) (*jail.Helper, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	stdio := [3]*os.File{command.Stdin, command.Stdout, command.Stderr}
	for i, file := range stdio {
		if file == nil {
			stdio[i] = null
		}
	}
	return jail.Start(level == Namespaces, stdio)
}

// forwardSignals passes signals on to the program, and kills the sandbox when ctx is cancelled.
func forwardSignals(ctx context.Context, signals <-chan os.Signal, helper *jail.Helper) {
	for {
		select {
		case received := <-signals:
			helper.Signal(received.(syscall.Signal))
		case <-ctx.Done():
			helper.Signal(syscall.SIGKILL)
			return
		}
	}
}
