package gate

import (
	"errors"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxStackFrames limits the depth of the parser's call stack. Each level of brackets takes about ten frames.
const maxStackFrames = 4096

var errTooDeep = errors.New("the script is nested too deeply")

// parser is a shell parser with a recursion limit, which package syntax lacks. That package reads its input a
// kilobyte at a time, so parser also acts as the input reader and checks the stack depth on each read.
type parser struct {
	*syntax.Parser
	text    strings.Reader
	tooDeep bool
}

var parsers = sync.Pool{New: func() any { return &parser{Parser: syntax.NewParser()} }}

// Read supplies the next piece of the script. On every read but the first, it fails if the call stack is too deep.
func (p *parser) Read(buffer []byte) (int, error) {
	if unread := p.text.Len(); unread > 0 && int64(unread) < p.text.Size() {
		var framesBeyondLimit [1]uintptr
		p.tooDeep = runtime.Callers(maxStackFrames, framesBeyondLimit[:]) > 0
		if p.tooDeep {
			return 0, errTooDeep
		}
	}
	return p.text.Read(buffer)
}

// parse returns the statements before the first syntax error. valid is true if there was no error.
func (s *scan) parse(text string) (statements []*syntax.Stmt, valid bool) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.text.Reset(text)
	p.tooDeep = false
	file, err := p.Parse(p, "")
	if p.tooDeep {
		s.giveUp()
	}
	if file == nil || p.tooDeep {
		return nil, false
	}
	return file.Stmts, err == nil
}
