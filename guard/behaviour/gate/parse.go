package gate

import (
	"errors"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxFrames bounds the parser's stack. A level of brackets takes about ten.
const maxFrames = 4096

var errTooDeep = errors.New("the script is nested too deeply")

// parser reads scripts through itself. The library has no limit on how far it recurses,
// and does so for much besides brackets, but it does ask for its input a kilobyte at a time.
type parser struct {
	*syntax.Parser
	text    strings.Reader
	tooDeep bool
}

var parsers = sync.Pool{New: func() any { return &parser{Parser: syntax.NewParser()} }}

func (p *parser) Read(buffer []byte) (int, error) {
	if left := p.text.Len(); left > 0 && int64(left) < p.text.Size() {
		var beyond [1]uintptr
		p.tooDeep = runtime.Callers(maxFrames, beyond[:]) > 0
		if p.tooDeep {
			return 0, errTooDeep
		}
	}
	return p.text.Read(buffer)
}

// parse returns the statements before the first error.
func (s *scan) parse(text string) (statements []*syntax.Stmt, whole bool) {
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
