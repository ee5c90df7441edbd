package oci

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"

	"mcpm/providers/variables"
	"mcpm/spec/printable"
)

const (
	docker = "docker"
	podman = "podman"

	// outputGrace bounds the wait for a helper of the engine that keeps its output open.
	outputGrace = time.Second
)

// environ is an environment, as NAME=value. Later entries win.
type environ []string

// engine is the command-line client of Docker or Podman.
type engine struct {
	name string
	// path is empty if neither is installed.
	path    string
	environ environ
}

func (e environ) findEngine() engine {
	for _, name := range []string{docker, podman} {
		if path, found := variables.Program(e, name); found {
			return engine{name: name, path: path, environ: e}
		}
	}
	return engine{name: docker}
}

// run returns the engine's last words as its error.
func (e engine) run(ctx context.Context, args ...string) error {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, e.path, args...)
	command.Env, command.Stderr, command.WaitDelay = e.environ, &stderr, outputGrace
	err := command.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if said := strings.TrimSpace(stderr.String()); said != "" {
		return errors.New(printable.Line(said[strings.LastIndexByte(said, '\n')+1:]))
	}
	return err
}
