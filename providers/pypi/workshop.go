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

	"mcpm/providers/variables"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

// workshop is an empty folder in which uv and Python run, away from the
// repository and from the user's settings.
type workshop struct {
	dir     string
	environ environ
	python  interpreter
}

// inWorkshop calls work with a workshop that lasts as long as the call.
func (s *Source) inWorkshop(ctx context.Context, work func(workshop) error) error {
	if err := s.working.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.working.Release(1)

	parent, err := filepath.Abs(s.cacheDir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	w := workshop{environ: s.environ.withoutSettings()}
	w.dir, err = os.MkdirTemp(parent, "work-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(w.dir) }()
	w.python, err = s.python.Get("", func() (interpreter, error) { return w.describePython(ctx) })
	if err != nil {
		return err
	}
	return work(w)
}

// write stores each list of lines under its name.
func (w workshop) write(files map[string][]string) error {
	for name, lines := range files {
		if err := os.WriteFile(filepath.Join(w.dir, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// uv returns what uv prints.
func (w workshop) uv(ctx context.Context, args ...string) ([]byte, error) {
	program, found := variables.Program(w.environ, "uv")
	if !found {
		return nil, remedy.With(errors.New("uv is not on the PATH"),
			"Install uv, which mcpm needs for Python packages, and try again")
	}
	w.environ = slices.Concat(w.environ, environ{"UV_NO_WRAP=1"})
	return w.run(ctx, program, slices.Concat([]string{
		"--no-config", "--no-python-downloads", "--color=never", "--cache-dir", filepath.Join(w.dir, "cache"),
	}, args)...)
}

// refusal is a program's own account of why it failed.
type refusal string

func (r refusal) Error() string { return string(r) }

func (w workshop) run(ctx context.Context, program string, args ...string) ([]byte, error) {
	const maxComplaint = 2000
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.Stderr, command.WaitDelay = w.dir, w.environ, &complaint, time.Second
	output, err := command.Output()
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case complaint.Len() == 0:
		return nil, fmt.Errorf("running %s: %w", program, err)
	}
	words := strings.Fields(strings.NewReplacer("×", "", "╰─▶", "", "├─▶", "", "error:", "").Replace(complaint.String()))
	return nil, refusal(printable.Line(fmt.Sprintf("%.*s", maxComplaint, strings.Join(words, " "))))
}
