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

// Probe returns what this machine supports. It applies a trivial profile, which fails if mcpm is already in a sandbox.
func Probe() Support {
	if err := exec.Command(sandboxExec, "-p", "(version 1)(allow default)", "/usr/bin/true").Run(); err != nil {
		return Support{
			Level: None, Why: fmt.Sprintf("%s does not work (%v)", sandboxExec, err),
			Remedy: "Run mcpm outside any other sandbox.",
		}
	}
	return Support{Level: Seatbelt}
}

// Main does nothing on macOS, where the sandbox has no helper process.
func Main() {}

// Run runs a command in a sandbox and returns its exit status, which is 128+n if signal n ended it.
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
	process.Env, process.Dir = env, policy.StartDir(command.Dir)
	connectStreams(process, command)
	if err := closeInheritedOnExec(); err != nil {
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

// makeTemp creates a temporary folder whose path has no symlinks, because Seatbelt's rules match only real paths.
func makeTemp() (string, error) {
	parent, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "mcpm-sandbox-")
}

// policyOf translates a sandbox into a Seatbelt policy. temp is the program's private temporary folder.
func policyOf(sandbox Sandbox, temp string) seatbelt.Policy {
	private := []string{temp}
	if sandbox.Home != "" {
		private = []string{sandbox.Home, temp}
	}
	if sandbox.PackageCopy != "" {
		private = append(private, sandbox.PackageCopy)
	}
	read := slices.Concat(sandbox.Read, sandbox.Project, sandbox.ProgramFiles)
	if sandbox.Tier == stack.Project {
		read = append(read, systemOnMac...)
	}
	hidden := withTargets(sandbox.Hidden)
	var sockets, links []string
	for _, socket := range sandbox.Sockets {
		sockets = append(sockets, socket.Target)
		_, linksOnPath := (statCache{}).resolve(socket.Path)
		for _, link := range linksOnPath {
			links = append(links, link.path)
		}
	}
	return seatbelt.Policy{
		ReadAll:    sandbox.Tier == stack.Standard,
		Read:       read,
		Write:      sandbox.Write,
		Hidden:     hidden,
		DotFilesIn: dotFileFolders(hidden),
		Protected:  withTargets(sandbox.Protected),
		Private:    private,
		Sockets:    sockets,
		Links:      links,
	}
}

// withTargets adds the target of each symlink, because a rule for a symlink does not cover its target.
func withTargets(paths []string) []string {
	all := slices.Clone(paths)
	for _, path := range paths {
		if target, _ := (statCache{}).resolve(path); target != path {
			all = append(all, target)
		}
	}
	return all
}

// startProxy starts the proxy, and returns the variables that point to it. It requires a credential, because every
// local process can reach its port.
func startProxy(sandbox Sandbox, listener net.Listener) []string {
	credential := rand.Text()
	go sandbox.newGateway().ServeProxy(listener, credential)
	address := url.URL{Scheme: "http", User: url.UserPassword(egress.User, credential), Host: listener.Addr().String()}
	return append(egress.ProxyEnv(address.String(), ""), "NODE_USE_ENV_PROXY=1")
}

// connectStreams sets the streams that are not nil. Assigning a nil *os.File would give a non-nil interface.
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

// closeInheritedOnExec keeps this process's inherited file descriptors from reaching its children.
func closeInheritedOnExec() error {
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
