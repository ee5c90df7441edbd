package doctor

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"mcpm/guard/child"
	"mcpm/providers/clients"
)

// patience is how long a shell or a runtime gets to answer.
const patience = 5 * time.Second

// paths are the folders that programs are looked for in.
type paths struct {
	// shell is the login shell's PATH, and then this process's.
	shell []string
	// desktop is all that an app can count on if it was not started from a shell.
	desktop []string
}

func findPaths(ctx context.Context, machine clients.Machine) paths {
	own := filepath.SplitList(machine.Getenv("PATH"))
	found := paths{shell: append(loginPath(ctx, machine.Getenv("SHELL")), own...), desktop: own}
	switch machine.OS {
	case "darwin":
		found.desktop = []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	case "linux":
		found.desktop = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/snap/bin"}
	}
	return found
}

// loginPath asks an interactive shell, since that is where version managers are set up. Such a one may print
// anything first.
func loginPath(ctx context.Context, shell string) []string {
	var path string
	for line := range strings.Lines(ask(ctx, shell, "-l", "-i", "-c", "env")) {
		if value, found := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "PATH="); found {
			path = value
		}
	}
	return filepath.SplitList(path)
}

// ask returns what a program prints; nothing if it cannot be run.
func ask(ctx context.Context, program string, args ...string) string {
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	command := exec.CommandContext(ctx, program, args...)
	// A shell that is interactive would take the terminal. In a project, it or a shim could run that project's code.
	command.SysProcAttr, command.Dir, command.WaitDelay = child.Detached(), os.TempDir(), time.Second
	output, _ := command.Output()
	return string(output)
}

func find(name string, dirs []string) string {
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// installer names what has put a program where only a shell finds it.
func installer(path string) string {
	for _, known := range [][2]string{
		{"/.nvm/", "nvm"}, {"/.asdf/", "asdf"}, {"homebrew/", "Homebrew"}, {"linuxbrew/", "Homebrew"},
		{"/.volta/", "Volta"}, {"fnm", "fnm"}, {"/mise/", "mise"}, {"/.pyenv/", "pyenv"},
	} {
		if strings.Contains(path, known[0]) {
			return known[1]
		}
	}
	return "your shell's setup"
}
