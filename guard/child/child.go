// Package child runs a server that has no sandbox, and sees to it that its processes end with the client.
//
// On Linux and macOS these are the server's process group: a process that leaves
// it, as a daemon does, lives on, as does a server whose relay is killed in the
// instant after starting it. On Windows they are a job, which no process can
// leave once it is in it, but which has no polite way to end.
package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"mcpm/spec/remedy"
)

// Run runs a command and returns its exit status, 128+n if signal n ended it.
// It fails only if the command could not be started. A nil env is this process's.
//
// This process's signals are passed on. The command's processes are asked to end,
// and killed two seconds later, when the command ends, or ctx, or this process
// in any way, or this process's parent.
func Run(ctx context.Context, argv, env []string, dir string, stdin, stdout, stderr *os.File) (status int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	server := exec.Command(argv[0], argv[1:]...)
	server.Env, server.Dir, server.Stdin, server.Stdout, server.Stderr = env, dir, stdin, stdout, stderr
	status, err = Supervise(ctx, server)
	if err != nil {
		// The arguments are left out, since one could be a secret.
		return 0, remedy.With(fmt.Errorf("cannot start %s: %w", argv[0], err),
			"Check the server's command and working folder")
	}
	return status, nil
}
