package oci

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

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

// first returns the first of the named variables that is not empty.
func (e environ) first(names ...string) string {
	for _, name := range names {
		if value := e.lookup(name); value != "" {
			return value
		}
	}
	return ""
}

func (e environ) lookup(name string) string {
	for _, variable := range slices.Backward(e) {
		key, value, _ := strings.Cut(variable, "=")
		if key == name || (runtime.GOOS == "windows" && strings.EqualFold(key, name)) {
			return value
		}
	}
	return ""
}

// engine is the command-line client of Docker or Podman.
type engine struct {
	name string
	// path is empty if neither is installed.
	path    string
	environ environ
}

// findEngine skips relative folders in the PATH: they would lead into the repository.
func (e environ) findEngine() engine {
	dirs := slices.DeleteFunc(filepath.SplitList(e.lookup("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, name := range []string{docker, podman} {
		for _, dir := range dirs {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return engine{name: name, path: path, environ: e}
			}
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
