package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"mcpm/spec/diag"
	"mcpm/spec/remedy"
)

// pasteGap is the pause that marks the end of pasted text. It is too short for a person to notice.
const pasteGap = 150 * time.Millisecond

// ReadSecret prompts for a value without echo. If stdin is not a terminal, it reads all of stdin instead.
func ReadSecret(ctx context.Context, prompt string) (string, error) {
	if !IsTerminal(os.Stdin) {
		text, err := Await(ctx, func() (string, error) {
			data, err := io.ReadAll(stdin())
			return string(data), err
		})
		return withoutLineEnd(strings.TrimPrefix(text, diag.BOM)), err
	}
	fd := int(os.Stdin.Fd())
	// Raw mode is needed because the line editing of terminals, and of package term, silently truncates a long token.
	savedState, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, savedState) }()
	fmt.Fprint(os.Stderr, prompt)
	defer fmt.Fprint(os.Stderr, "\r\n")
	return Await(ctx, func() (string, error) { return typedLine(stdin().keystrokes()) })
}

// withoutLineEnd removes the final line ending. For a single-line value it also removes trailing blank lines.
func withoutLineEnd(text string) string {
	if line := strings.TrimRight(text, "\r\n"); !strings.Contains(line, "\n") {
		return line
	}
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}

// keystrokes returns the bytes of the input as they arrive. A read cannot be cancelled, so all later input comes
// through the same channel.
func (in *input) keystrokes() <-chan byte {
	if in.keys == nil {
		in.keys = make(chan byte)
		go func() {
			defer close(in.keys)
			for key, err := in.ReadByte(); err == nil; key, err = in.ReadByte() {
				in.keys <- key
			}
		}()
	}
	return in.keys
}

// typedLine collects keystrokes up to Enter. It does the line editing itself, because the terminal is in raw mode.
func typedLine(keys <-chan byte) (string, error) {
	const interrupt, endOfInput, backspace, eraseLine, del = 0x03, 0x04, 0x08, 0x15, 0x7f
	cancelled := errors.New("cancelled, so nothing was stored")
	var line []byte
	for key := range keys {
		switch key {
		case interrupt, endOfInput:
			return "", cancelled
		case backspace, del:
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
		case eraseLine:
			line = nil
		case '\r', '\n':
			return string(line), checkTyped(line, restOfPaste(keys))
		default:
			line = append(line, key)
		}
	}
	return "", cancelled
}

// restOfPaste consumes any pasted text after the first line, which would otherwise reach the shell.
func restOfPaste(keys <-chan byte) (extraLines []byte) {
	for {
		select {
		case key, open := <-keys:
			if !open {
				return extraLines
			}
			extraLines = append(extraLines, key)
		case <-time.After(pasteGap):
			return extraLines
		}
	}
}

// checkTyped rejects a value that was pasted with several lines, or typed with an escape sequence in it.
func checkTyped(line, extraLines []byte) error {
	switch {
	case bytes.ContainsFunc(extraLines, func(r rune) bool { return r > ' ' }):
		return remedy.With(errors.New("the value has several lines, so nothing was stored"),
			"Pass it from a file or a pipe, as in \"mcpm secret set NAME <FILE\"")
	case bytes.ContainsRune(line, '\x1b'):
		return remedy.With(
			errors.New("the value holds an arrow key or another key that is not text, so nothing was stored"),
			"Type or paste it again")
	}
	return nil
}
