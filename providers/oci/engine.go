package oci

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"

	"mcpm/providers/container"
	"mcpm/providers/process"
	"mcpm/providers/variables"
	"mcpm/spec/printable"
)

// outputWaitDelay limits the wait for a child process of the engine that keeps the output open.
const outputWaitDelay = time.Second

// environ is a list of environment variables as NAME=value. Later entries win.
type environ []string

// engine is the command-line client of Docker or Podman.
type engine struct {
	name string
	// path is empty if neither engine is installed.
	path    string
	environ environ
}

func (e environ) findEngine() engine {
	for _, name := range []string{container.Docker, container.Podman} {
		if path, found := variables.Program(e, name); found {
			return engine{name: name, path: path, environ: e}
		}
	}
	return engine{name: container.Docker}
}

func (e engine) has(ctx context.Context, image string) bool {
	_, err := e.run(ctx, nil, "image", "inspect", image)
	return err == nil
}

// run runs the engine and returns its standard output. On failure, the error is the last line of its standard error.
func (e engine) run(ctx context.Context, input io.Reader, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, e.path, args...)
	command.Env, command.WaitDelay = e.environ, outputWaitDelay
	command.Stdin, command.Stdout, command.Stderr = input, &stdout, &stderr
	err := process.Run(command)
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return stdout.String(), nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if output := strings.TrimSpace(stderr.String()); output != "" {
		return "", errors.New(printable.Line(output[strings.LastIndexByte(output, '\n')+1:]))
	}
	return "", err
}
