// Package terminal asks the user questions, and finds out what the terminal can do.
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"mcpm/providers/secrets"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
)

// IsTerminal reports whether a file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// SupportsEscapes reports whether a file is a terminal that understands ANSI escape sequences.
func SupportsEscapes(file *os.File) bool { return IsTerminal(file) && os.Getenv("TERM") != "dumb" }

// HasColor reports whether output to a file should be coloured.
func HasColor(file *os.File) bool { return SupportsEscapes(file) && os.Getenv("NO_COLOR") == "" }

// Require fails unless stdin is a terminal, so that an agent does not run the named command by accident.
func Require(name string) error {
	if IsTerminal(os.Stdin) {
		return nil
	}
	return remedy.With(fmt.Errorf("\"mcpm %s\" needs a terminal, so nothing was changed", name),
		"It is for a person to run, not for an agent or a script")
}

// Ask asks a question on stderr, and returns the line that the user types, without the spaces around it.
func Ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(os.Stderr, prompt)
	answer, err := Await(ctx, stdin().line)
	if !IsTerminal(os.Stdin) || err != nil {
		// No Enter was echoed, so the prompt's line is ended here.
		fmt.Fprintln(os.Stderr)
	}
	return strings.TrimSpace(answer), err
}

// IsYes reports whether an answer means yes.
func IsYes(answer string) bool {
	return strings.EqualFold(answer, "yes") || strings.EqualFold(answer, "y")
}

// Confirm asks a question on stderr, and returns an error unless the answer is yes.
func Confirm(ctx context.Context, question string) error {
	switch answer, err := Ask(ctx, "\n"+question+` Type "yes" to go on: `); {
	case err != nil, IsYes(answer):
		return err
	case answer == "" && !IsTerminal(os.Stdin):
		return remedy.With(errors.New("nobody answered, so nothing was changed"),
			"Pass --auto-approve to go on without the question")
	}
	return errors.New("cancelled, so nothing was changed")
}

// input is the standard input.
type input struct {
	*bufio.Reader
	// keys carries the bytes of the input, one at a time. It is nil until a secret has been typed, and after that all
	// input arrives through it.
	keys chan byte
}

// stdin is shared by all questions, since reading one answer may buffer the next.
var stdin = sync.OnceValue(func() *input {
	return &input{Reader: bufio.NewReader(io.LimitReader(os.Stdin, 2*secrets.MaxSize))}
})

// line reads one line. The end of the input also ends a line.
func (in *input) line() (string, error) {
	if in.keys != nil {
		var line []byte
		for key := range in.keys {
			if key == '\n' {
				break
			}
			line = append(line, key)
		}
		return string(line), nil
	}
	line, err := in.ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimPrefix(line, diag.BOM), err
}

// Await calls read, and stops waiting for it when the user interrupts the command.
func Await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
