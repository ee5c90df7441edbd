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
	"mcpm/providers/process"
)

// commandTimeout is how long a shell or a runtime may take to answer.
const commandTimeout = 5 * time.Second

// searchPaths holds the folders in which programs are looked up.
type searchPaths struct {
	// shell is the login shell's PATH, followed by this process's PATH.
	shell []string
	// desktop is the PATH of an app that was not started from a shell.
	desktop []string
}

// findPaths returns the search paths of this machine. On Windows, apps get the same PATH as a shell.
func findPaths(ctx context.Context, machine clients.Machine) searchPaths {
	processPath := filepath.SplitList(machine.Getenv("PATH"))
	found := searchPaths{shell: append(loginPath(ctx, machine.Getenv("SHELL")), processPath...), desktop: processPath}
	switch machine.OS {
	case "darwin":
		found.desktop = []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	case "linux":
		found.desktop = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/snap/bin"}
	}
	return found
}

// loginPath returns the PATH of an interactive login shell, where version managers are set up. It takes the last
// PATH line, because the shell's startup files may print anything.
func loginPath(ctx context.Context, shell string) []string {
	var path string
	for line := range strings.Lines(outputOf(ctx, shell, "-l", "-i", "-c", "env")) {
		if value, found := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "PATH="); found {
			path = value
		}
	}
	return filepath.SplitList(path)
}

// outputOf returns a program's standard output, or "" if the program cannot be run.
func outputOf(ctx context.Context, program string, args ...string) string {
	ctx, stop := context.WithTimeout(ctx, commandTimeout)
	defer stop()
	command := exec.CommandContext(ctx, program, args...)
	// Detach the program, because an interactive shell would take over the terminal. Run it outside the project,
	// because a shell or a version manager's shim could run the project's code.
	command.SysProcAttr, command.Dir, command.WaitDelay = child.Detached(), os.TempDir(), time.Second
	output, _ := process.Output(command)
	return string(output)
}

// findProgram returns the path of a program in the first absolute folder of dirs that has it, or "".
func findProgram(name string, dirs []string) string {
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// installerOf names the tool that installed a program, judging by its path.
func installerOf(path string) string {
	for _, installer := range []struct{ pathPart, name string }{
		{"/.nvm/", "nvm"}, {"/.asdf/", "asdf"}, {"homebrew/", "Homebrew"}, {"linuxbrew/", "Homebrew"},
		{"/.volta/", "Volta"}, {"fnm", "fnm"}, {"/mise/", "mise"}, {"/.pyenv/", "pyenv"},
	} {
		if strings.Contains(path, installer.pathPart) {
			return installer.name
		}
	}
	return "your shell's setup"
}
