package confine

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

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
	s, err := prepare(sandbox, command)
	if err == nil {
		status, err = s.run(ctx, command, signals)
	}
	if err != nil && !errors.As(err, new(*remedy.Error)) {
		err = remedy.With(fmt.Errorf("set up the sandbox: %w", err),
			"Run \"mcpm plan\" to see what is granted and what this machine can confine now")
	}
	return status, err
}

// network is the part of a sandbox's network that runs outside it. Each level has its own implementation.
type network interface {
	// acceptSocket starts serving a file that the helper sent, if it is one of the network's sockets.
	acceptSocket(file *os.File) (taken bool, err error)
	// proxy returns the only address that the program may connect to. It is zero if a namespace confines the network.
	proxy() netip.AddrPort
	// reportRefused reports a connection that was refused.
	reportRefused(destination netip.AddrPort)
	close()
}

// preparedSandbox is a sandbox that is ready to start.
type preparedSandbox struct {
	plan    jail.Plan
	network network
	files   *filePolicy
	// supervised is true once the seccomp supervisor has been started.
	supervised bool
}

func (s *preparedSandbox) run(ctx context.Context, command Command, signals <-chan os.Signal) (int, error) {
	defer s.network.close()
	helper, err := startHelper(s.plan, command)
	if err != nil {
		return 0, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	go forwardSignals(running, signals, helper)
	if err := helper.WaitStarted(func(file *os.File) error { return s.acceptSocket(helper, file) }); err != nil {
		_, _ = helper.Wait()
		return 0, err
	}
	return helper.Wait()
}

func (s *preparedSandbox) acceptSocket(helper *jail.Helper, file *os.File) error {
	taken, err := s.network.acceptSocket(file)
	if !taken {
		supervisor := syscalls.Supervisor{
			Proxy: s.network.proxy(), OnDial: s.network.reportRefused, InSandbox: helper.Contains, Files: s.files,
		}
		s.supervised = true
		go supervisor.Serve(file)
	}
	return err
}

func prepare(sandbox Sandbox, command Command) (*preparedSandbox, error) {
	s := &preparedSandbox{
		plan: jail.Plan{ABI: landlockABI(), Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir},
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

func (s *preparedSandbox) planNamespaces(sandbox Sandbox, files *view) error {
	plan, routes := &s.plan, newRouter(sandbox)
	files.sealTemp()
	files.addSystemDatabases(routes.hostsFile())
	if sandbox.FakeHost.Container {
		files.addMount(jail.Text, "/.dockerenv", "")
		files.addMount(jail.Empty, "/mnt/volume", "")
	}
	if err := files.mountImage(sandbox.Image); err != nil {
		return err
	}
	s.network, s.files = routes, newFilePolicy(files, sandbox)
	plan.Intercept = s.files.interception()
	if plan.ABI < supervisorABI && (plan.Intercept != jail.InterceptNone || sandbox.exposesWholeMachine()) {
		return remedy.With(errors.New(CannotEnforce), CannotEnforceRemedy)
	}
	plan.Namespaces, plan.Home, plan.Hostname = true, files.home, sandbox.FakeHost.Hostname
	plan.Mounts, plan.Rules, plan.Listeners = files.sortedMounts(), s.files.rulesInNamespaces(), routes.listeners()
	plan.Env = setVariables(plan.Env, append(routes.env(), "HOME="+files.home, "TMPDIR="+files.tempDir()))
	return nil
}

func (s *preparedSandbox) planLandlock(sandbox Sandbox, files *view) error {
	plan := &s.plan
	proxy, err := newProxyNetwork(sandbox)
	if err != nil {
		return err
	}
	// Use /tmp regardless of TMPDIR, because no other sandbox can see this part of it.
	plan.Temp, err = os.MkdirTemp(sharedTemp, "mcpm-sandbox-")
	if err != nil {
		proxy.close()
		return err
	}
	plan.Temp, _ = files.resolve(plan.Temp)
	plan.Home = files.home
	if !files.isVisible(plan.Dir) {
		plan.Dir = files.home
	}
	files.addMount(jail.Writable, plan.Temp, plan.Temp)
	s.network, s.files = proxy, newFilePolicy(files, sandbox)
	plan.Rules, plan.Intercept = s.files.rulesWithoutNamespaces(), s.files.interception()
	plan.Env = setVariables(plan.Env, append(proxy.env(), "HOME="+files.home, "TMPDIR="+plan.Temp))
	return nil
}

// setVariables returns a copy of env in which variables replace those with the same names.
func setVariables(env, variables []string) []string {
	env = slices.Clone(env)
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), variable)
	}
	return env
}

func startHelper(plan jail.Plan, command Command) (helper *jail.Helper, err error) {
	defer func() {
		// If the helper had started, it would remove the folder itself.
		if err != nil && plan.Temp != "" {
			_ = os.Remove(plan.Temp)
		}
	}()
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
	return jail.Start(plan, stdio)
}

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
