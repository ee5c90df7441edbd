package secrets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"mcpm/providers/process"
	"mcpm/spec/remedy"
)

// Command is a program that prints a secret's value.
type Command struct {
	// Args starts with the program.
	Args []string
	Dir  string
	// Env is nil for mcpm's own environment.
	Env []string
}

// Value runs the command and returns its output without the final line ending. The command gets no standard input,
// because mcpm's standard input may carry MCP messages. The command's standard error goes to the user.
func (c Command) Value(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, unlockTimeout)
	defer cancel()
	output := cappedWriter{}
	command := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = c.Dir, c.Env, &output, os.Stderr
	// A password manager may leave an agent behind that holds the pipe open.
	command.WaitDelay = time.Second

	err := process.Run(command)
	value := strings.TrimSuffix(strings.TrimSuffix(output.text.String(), "\n"), "\r")
	switch {
	case ctx.Err() != nil:
		err = fmt.Errorf("no answer in %s", unlockTimeout)
	// Output that is too long makes the command fail, and Check names that cause.
	case err == nil, errors.Is(err, exec.ErrWaitDelay), len(value) > MaxSize:
		err = Check(value)
	}
	if err != nil {
		return "", remedy.With(fmt.Errorf("its command %s failed: %w", c.Args[0], err),
			"Run that command in a terminal to see why")
	}
	return value, nil
}

// cappedWriter fails once it holds more bytes than any secret can have.
type cappedWriter struct{ text strings.Builder }

func (w *cappedWriter) Write(data []byte) (int, error) {
	if w.text.Len() > 2*MaxSize {
		return 0, io.ErrShortWrite
	}
	return w.text.Write(data)
}
