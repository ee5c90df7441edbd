package lock

import (
	"bytes"
	"fmt"
	"strconv"
	"text/scanner"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

const restoreAdvice = `mcpm writes this file. Restore it from version control, ` +
	`or delete it and run "mcpm lock" to pin every server anew.`

// reader reads the small subset of HCL that a lock uses: names, plain strings, braces and comments. It evaluates
// nothing and never recurses. After its first problem it behaves as if the file had ended.
type reader struct {
	scanner scanner.Scanner
	// token is the next token to read, and lastRange is the position of the previous token.
	token     rune
	lastRange hcl.Range
	problem   *hcl.Diagnostic
}

func newReader(text []byte) *reader {
	r := &reader{}
	r.scanner.Init(bytes.NewReader(text))
	r.scanner.Mode = scanner.ScanIdents | scanner.ScanInts | scanner.ScanStrings | scanner.ScanComments |
		scanner.SkipComments
	r.scanner.Error = func(s *scanner.Scanner, message string) {
		r.fail(hcl.Range{Filename: FileName, Start: position(s.Pos()), End: position(s.Pos())}, "Invalid text: "+message)
	}
	r.advance()
	return r
}

func position(p scanner.Position) hcl.Pos {
	return hcl.Pos{Line: p.Line, Column: p.Column, Byte: p.Offset}
}

// nextRange returns the position of the next token.
func (r *reader) nextRange() hcl.Range {
	return hcl.Range{Filename: FileName, Start: position(r.scanner.Position), End: position(r.scanner.Pos())}
}

func (r *reader) advance() {
	r.lastRange = r.nextRange()
	for r.token = r.scanner.Scan(); r.token == '#'; r.token = r.scanner.Scan() {
		for r.scanner.Peek() != '\n' && r.scanner.Peek() != scanner.EOF {
			r.scanner.Next()
		}
	}
}

func (r *reader) fail(rng hcl.Range, summary string) {
	r.report(diag.At(rng, summary, restoreAdvice))
}

func (r *reader) report(problem *hcl.Diagnostic) {
	if r.problem == nil {
		r.problem = problem
	}
}

// moreBefore reports whether any token remains before end. If the next token is end, moreBefore consumes it.
func (r *reader) moreBefore(end rune) bool { return r.problem == nil && !r.accept(end) }

// accept consumes the next token if it is of the given kind, and reports whether it was.
func (r *reader) accept(token rune) bool {
	if r.token != token {
		return false
	}
	r.advance()
	return true
}

// expect reads a token of the given kind and returns its text.
func (r *reader) expect(token rune, description string) string {
	text := r.scanner.TokenText()
	if !r.accept(token) {
		r.fail(r.nextRange(), "Expected "+description)
	}
	return text
}

func (r *reader) expectPunctuation(sign rune) { r.expect(sign, string(sign)) }

func (r *reader) expectKeyword(word string) {
	if r.expect(scanner.Ident, word) != word {
		r.fail(r.lastRange, "Expected "+word)
	}
}

func (r *reader) integer() int {
	number, err := strconv.Atoi(r.expect(scanner.Int, "a whole number"))
	if err != nil {
		r.fail(r.lastRange, "Expected a whole number")
	}
	return number
}

func (r *reader) string() string {
	text, ok := syntax.Unquote(r.expect(scanner.String, "a plain string"))
	if !ok {
		r.fail(r.lastRange, "Expected a plain string")
	}
	return text
}

// stringMap reads a map of strings.
func (r *reader) stringMap() map[string]string {
	values := map[string]string{}
	for r.expectPunctuation('{'); r.moreBefore('}'); r.accept(',') {
		key := r.scanner.TokenText()
		if !r.accept(scanner.Ident) {
			key = r.string()
		}
		if _, repeated := values[key]; repeated {
			r.fail(r.lastRange, fmt.Sprintf("%q is set twice", key))
		}
		r.expectPunctuation('=')
		values[key] = r.string()
	}
	return values
}
