// Package child runs a server without a sandbox, and makes sure that its processes end when the client does.
//
// On Linux and macOS it tracks the server's process group. A process that leaves the group, such as a daemon,
// survives, and so does a server whose relay is killed immediately after starting it. On Windows it uses a job
// object, which can only be killed, not asked to exit.
package child

import (
	"context"
	"os"
	"os/exec"
)

// Run runs a command and returns its exit status, which is 128+n if signal n ended it. It returns an error only if
// the command could not be started. A nil env means this process's environment.
//
// Signals to this process are forwarded. The command's processes are asked to exit, and killed two seconds later,
// when the command exits, ctx is cancelled, this process dies or its parent exits.
func Run(ctx context.Context, argv, env []string, dir string, stdin, stdout, stderr *os.File) (status int, err error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	server := exec.Command(argv[0], argv[1:]...)
	server.Env, server.Dir, server.Stdin, server.Stdout, server.Stderr = env, dir, stdin, stdout, stderr
	return Supervise(ctx, server)
}

// WasStopped reports whether an exit status comes from SIGHUP, SIGINT, SIGKILL or SIGTERM, with which clients stop a
// server.
func WasStopped(status int) bool {
	return status == 129 || status == 130 || status == 137 || status == 143
}
