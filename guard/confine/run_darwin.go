package confine

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"mcpm/guard/child"
	"mcpm/guard/confine/egress"
	"mcpm/guard/confine/seatbelt"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Probe says what this machine can do. It applies a profile, which fails inside another sandbox.
func Probe() Support {
	if err := exec.Command(sandboxExec, "-p", "(version 1)(allow default)", "/usr/bin/true").Run(); err != nil {
		return Support{
			Level: None, Why: fmt.Sprintf("%s does not work (%v)", sandboxExec, err),
			Remedy: "Run mcpm outside any other sandbox.",
		}
	}
	return Support{Level: Seatbelt}
}

// Main does nothing: mcpm starts itself as part of a sandbox only on Linux.
func Main() {}

// Run runs a command in a sandbox, and returns its exit status: 128 plus the signal if one ended it.
func Run(ctx context.Context, sandbox Sandbox, command Command) (status int, err error) {
	if err := checkSandbox(sandbox); err != nil {
		return 0, fmt.Errorf("cannot confine %s: %w", command.Path, err)
	}
	temp, err := makeTemp()
	if err != nil {
		return 0, fmt.Errorf("making a temporary folder for %s: %w", command.Path, err)
	}
	defer func() { _ = os.RemoveAll(temp) }()

	policy := policyOf(sandbox, temp)
	env := slices.Concat(command.Env, []string{"HOME=" + policy.Private[0], "TMPDIR=" + temp})
	if len(sandbox.Network) > 0 {
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return 0, fmt.Errorf("opening the proxy for %s: %w", command.Path, err)
		}
		defer func() { _ = listener.Close() }()
		policy.ProxyPort = listener.Addr().(*net.TCPAddr).AddrPort().Port()
		env = append(env, startProxy(sandbox, listener)...)
	}
	profile, err := policy.Profile()
	if err != nil {
		return 0, fmt.Errorf("cannot confine %s: %w", command.Path, err)
	}
	process := exec.Command(sandboxExec, slices.Concat([]string{"-p", profile, command.Path}, command.Args)...)
	process.Env, process.Dir = env, policy.StartIn(command.Dir)
	connectStreams(process, command)
	if err := keepDescriptors(); err != nil {
		return 0, fmt.Errorf("listing the open files: %w", err)
	}
	return child.Supervise(ctx, process)
}

func checkSandbox(sandbox Sandbox) error {
	if sandbox.Level != Seatbelt || sandbox.Image != "" {
		return remedy.With(fmt.Errorf("macOS runs programs at the level %q only, and no images", Seatbelt),
			"Run mcpm apply on this machine")
	}
	for _, grant := range slices.Concat(sandbox.Read, sandbox.Write) {
		if _, err := os.Stat(grant); err != nil {
			return remedy.With(err, "Create it, or take it out of the confine block")
		}
	}
	return nil
}

// makeTemp returns a real path, since rules match no other.
func makeTemp() (string, error) {
	parent, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "mcpm-sandbox-")
}

func policyOf(sandbox Sandbox, temp string) seatbelt.Policy {
	private := []string{temp}
	if sandbox.Home != "" {
		private = []string{sandbox.Home, temp}
	}
	if sandbox.Copy != "" {
		private = append(private, sandbox.Copy)
	}
	read := slices.Concat(sandbox.Read, sandbox.Project, sandbox.Own)
	if sandbox.Tier == stack.Project {
		read = append(read, systemOnMac...)
	}
	hidden := withTargets(sandbox.Hidden)
	return seatbelt.Policy{
		ReadAll:    sandbox.Tier == stack.Standard,
		Read:       read,
		Write:      sandbox.Write,
		Hidden:     hidden,
		DotFilesIn: dotFileFolders(hidden),
		Protected:  withTargets(sandbox.Protected),
		Private:    private,
	}
}

// withTargets adds where each path leads, since a rule for a link says nothing of its target.
func withTargets(paths []string) []string {
	all := slices.Clone(paths)
	for _, path := range paths {
		if target, _ := (survey{}).trace(path); target != path {
			all = append(all, target)
		}
	}
	return all
}

// startProxy returns the variables that lead to it. Every local process can reach its port, hence the credential.
func startProxy(sandbox Sandbox, listener net.Listener) []string {
	credential := rand.Text()
	go egress.New(sandbox.Network, sandbox.Refused).Watch(sandbox.Reached).ServeProxy(listener, credential)
	address := url.URL{Scheme: "http", User: url.UserPassword(egress.User, credential), Host: listener.Addr().String()}
	return egress.ProxyEnv(address.String(), nil)
}

// connectStreams leaves a missing stream unset, which a nil *os.File in an interface is not.
func connectStreams(process *exec.Cmd, command Command) {
	if command.Stdin != nil {
		process.Stdin = command.Stdin
	}
	if command.Stdout != nil {
		process.Stdout = command.Stdout
	}
	if command.Stderr != nil {
		process.Stderr = command.Stderr
	}
}

// keepDescriptors keeps the files that this process inherited out of its children.
func keepDescriptors() error {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
