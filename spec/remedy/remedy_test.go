package remedy_test

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"mcpm/spec/remedy"
)

func TestSplit(t *testing.T) {
	inner := remedy.With(io.EOF, "Run %q", "mcpm lock")
	for _, c := range []struct {
		err                   error
		text, problem, advice string
	}{
		{io.EOF, "EOF", "EOF", ""},
		{inner, "EOF\nRun \"mcpm lock\"", "EOF", `Run "mcpm lock"`},
		{fmt.Errorf("server.a: %w", inner), "server.a: EOF\nRun \"mcpm lock\"", "server.a: EOF", `Run "mcpm lock"`},
		{remedy.With(inner, "Commit it"), "EOF\nRun \"mcpm lock\"\nCommit it", "EOF", "Run \"mcpm lock\"\nCommit it"},
	} {
		problem, advice := remedy.Split(c.err)
		if c.err.Error() != c.text || problem != c.problem || advice != c.advice || !errors.Is(c.err, io.EOF) {
			t.Errorf("%q splits into %q and %q, want %+v", c.err, problem, advice, c)
		}
	}
}
