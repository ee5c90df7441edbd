package pypi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpm/providers/process"
	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/uvconfig"
	"mcpm/providers/variables"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// scratchDir is a temporary folder in which uv and Python run, away from the repository and the user's settings.
type scratchDir struct {
	dir     string
	environ uvconfig.Environ
	python  interpreter
}

// withScratchDir creates a scratch folder with a Python of at least the given version, calls work with it, and
// removes it.
func (s *Source) withScratchDir(ctx context.Context, python pep440.Version, work func(scratchDir) error) error {
	if err := s.scratchLimit.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.scratchLimit.Release(1)

	parent, err := filepath.Abs(s.cacheDir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	scratch := scratchDir{environ: s.environ.WithoutSettings()}
	scratch.dir, err = os.MkdirTemp(parent, "work-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch.dir) }()
	scratch.python, err = s.choosePython(ctx, scratch, python)
	if err != nil {
		return err
	}
	return work(scratch)
}

// write creates a file for each name, with the given lines.
func (scratch scratchDir) write(files map[string][]string) error {
	for name, lines := range files {
		err := os.WriteFile(filepath.Join(scratch.dir, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
		if err != nil {
			return err
		}
	}
	return nil
}

// uv runs uv and returns its standard output.
func (scratch scratchDir) uv(ctx context.Context, args ...string) ([]byte, error) {
	program, found := variables.Program(scratch.environ, "uv")
	if !found {
		return nil, remedy.With(errors.New("uv is not on the PATH"),
			"Install uv, which mcpm needs for Python packages, and try again")
	}
	scratch.environ = slices.Concat(scratch.environ, uvconfig.Environ{"UV_NO_WRAP=1"})
	return scratch.run(ctx, program, slices.Concat([]string{
		"--no-config", "--no-python-downloads", "--color=never", "--cache-dir", filepath.Join(scratch.dir, "cache"),
	}, args)...)
}

// programError is the message that a failed program printed on its standard error.
type programError string

func (e programError) Error() string { return string(e) }

// run runs a program in the folder and returns its standard output. If the program fails with a message, the error is a
// [programError].
func (scratch scratchDir) run(ctx context.Context, program string, args ...string) ([]byte, error) {
	const maxMessageLength = 2000
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.Stderr, command.WaitDelay = scratch.dir, scratch.environ, &stderr, time.Second
	output, err := process.Output(command)
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case stderr.Len() == 0:
		return nil, fmt.Errorf("running %s: %w", program, err)
	}
	undecorate := strings.NewReplacer("×", "", "╰─▶", "", "├─▶", "", "error:", "")
	words := strings.Fields(undecorate.Replace(stderr.String()))
	return nil, programError(printable.Line(fmt.Sprintf("%.*s", maxMessageLength, strings.Join(words, " "))))
}
