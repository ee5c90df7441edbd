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

	"mcpm/guard/confine/arbiter"
	"mcpm/guard/confine/jail"
	"mcpm/spec/remedy"
)

// Main returns unless this process is a sandbox's helper. A program that calls [Run] calls it first.
func Main() { jail.Main() }

// Run runs a command in a sandbox and returns its exit status, 128+n if signal n ended it.
// It fails only if the command could not be started.
//
// This process's signals are passed on. Nothing in the sandbox outlives the
// command, ctx or this process, nor by more than seconds a SIGTERM or SIGINT,
// this process's parent, or the other end of the command's input.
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
	if err != nil && !strings.Contains(err.Error(), "\n") {
		err = remedy.With(fmt.Errorf("set up the sandbox: %w", err),
			"Run \"mcpm plan\" to see what is granted and what this machine can confine now")
	}
	return status, err
}

// network is the outside of a sandbox's network, which differs with the level.
type network interface {
	// take serves a file that the helper handed out, if it is one of the network's sockets.
	take(file *os.File) (taken bool, err error)
	// proxy is all that the program may be connected to, unless a namespace confines it.
	proxy() netip.AddrPort
	// report tells of a dial that leads nowhere.
	report(destination netip.AddrPort)
	close()
}

// setup is a sandbox that is ready to start.
type setup struct {
	plan    jail.Plan
	outside network
	files   *policy
	// arbitrated says that the arbiter has been started.
	arbitrated bool
}

func (s *setup) run(ctx context.Context, command Command, signals <-chan os.Signal) (int, error) {
	defer s.outside.close()
	helper, err := startHelper(s.plan, command)
	if err != nil {
		return 0, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	go passSignals(running, signals, helper)
	if err := helper.Ready(func(file *os.File) error { return s.take(helper, file) }); err != nil {
		_, _ = helper.Wait()
		return 0, err
	}
	return helper.Wait()
}

func (s *setup) take(helper *jail.Helper, file *os.File) error {
	taken, err := s.outside.take(file)
	if !taken {
		judge := arbiter.Arbiter{
			Proxy: s.outside.proxy(), Dialled: s.outside.report, Inside: helper.Encloses, Files: s.files,
		}
		s.arbitrated = true
		go judge.Serve(file)
	}
	return err
}

func prepare(sandbox Sandbox, command Command) (*setup, error) {
	s := &setup{
		plan: jail.Plan{ABI: landlockABI(), Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir},
	}
	switch {
	case sandbox.Level != Namespaces && sandbox.Level != Landlock:
		return nil, fmt.Errorf("the level %q does not exist on Linux", sandbox.Level)
	case sandbox.Level == Landlock && s.plan.ABI < leastABI:
		return nil, fmt.Errorf("this kernel lacks version %d of Landlock", leastABI)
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

func (s *setup) planNamespaces(sandbox Sandbox, files *view) error {
	plan, routes := &s.plan, newRouter(sandbox)
	files.sealTemp()
	files.describeMachine(routes.hostsFile())
	if sandbox.Guise.Container {
		files.put(jail.Text, "/.dockerenv", "")
		files.put(jail.Empty, "/mnt/volume", "")
	}
	if err := files.showImage(sandbox.Image); err != nil {
		return err
	}
	s.outside, s.files = routes, newPolicy(files, sandbox)
	plan.Questions = s.files.questions()
	if plan.ABI < arbiterABI && (plan.Questions != jail.NoFiles || sandbox.showsMachine()) {
		return remedy.With(errors.New(CannotGuard), CannotGuardRemedy)
	}
	plan.Namespaces, plan.Home, plan.Hostname = true, files.home, sandbox.Guise.Hostname
	plan.Mounts, plan.Rules, plan.Listeners = files.sorted(), s.files.rulesInNamespaces(), routes.listeners()
	plan.Env = override(plan.Env, append(routes.env(), "HOME="+files.home, "TMPDIR="+files.temp()))
	return nil
}

func (s *setup) planLandlock(sandbox Sandbox, files *view) error {
	plan := &s.plan
	proxy, err := newBroker(sandbox)
	if err != nil {
		return err
	}
	// No other sandbox is shown this part of /tmp, wherever TMPDIR leads.
	plan.Temp, err = os.MkdirTemp(sharedTemp, "mcpm-sandbox-")
	if err != nil {
		proxy.close()
		return err
	}
	plan.Temp, _ = files.trace(plan.Temp)
	plan.Home = files.home
	if !files.reaches(plan.Dir) {
		plan.Dir = files.home
	}
	files.put(jail.Writable, plan.Temp, plan.Temp)
	s.outside, s.files = proxy, newPolicy(files, sandbox)
	plan.Rules, plan.Questions = s.files.rulesWithoutNamespaces(), s.files.questions()
	plan.Env = override(plan.Env, append(proxy.env(), "HOME="+files.home, "TMPDIR="+plan.Temp))
	return nil
}

// override returns env with variables in the place of any of the same name.
func override(env, variables []string) []string {
	env = slices.Clone(env)
	for _, variable := range variables {
		name, _, _ := strings.Cut(variable, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), variable)
	}
	return env
}

func startHelper(plan jail.Plan, command Command) (helper *jail.Helper, err error) {
	defer func() {
		// Otherwise the helper removes it.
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

func passSignals(ctx context.Context, signals <-chan os.Signal, helper *jail.Helper) {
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
