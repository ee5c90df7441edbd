// Package browser opens a web address for the user.
package browser

import (
	"os/exec"
	"runtime"

	"mcpm/providers/process"
)

// Find returns a function that opens a URL in the user's browser, or nil if the session has no screen.
func Find(getenv func(string) string) func(url string) error {
	var argv []string
	switch {
	case getenv("BROWSER") != "":
		argv = []string{getenv("BROWSER")}
	case getenv("SSH_CONNECTION") != "":
		return nil
	case runtime.GOOS == "darwin":
		argv = []string{"open"}
	case runtime.GOOS == "windows":
		argv = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case getenv("DISPLAY") == "" && getenv("WAYLAND_DISPLAY") == "":
		return nil
	default:
		argv = []string{"xdg-open"}
	}
	return func(url string) error {
		command := exec.Command(argv[0], append(argv[1:], url)...)
		tree, err := process.Start(command)
		if err != nil {
			return err
		}
		// The browser keeps running after mcpm exits.
		tree.Release()
		return command.Process.Release()
	}
}
