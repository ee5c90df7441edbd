package relay

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"mcpm/guard/inspect"
	"mcpm/spec/printable"
)

const (
	// maxLogLine is where a line of a server's log is cut.
	maxLogLine = 64 << 10
	// cutMargin is left out before a cut, where a credential may be too short to be recognised.
	cutMargin = 1 << 10
	// minSecretStart is the shortest start of a secret that is kept back.
	minSecretStart = 4
)

// logWriter passes a server's free text on, redacted a line at a time.
type logWriter struct {
	session *session

	mu     sync.Mutex
	stream *inspect.Stream
	// line is unfinished, and shown is what has been written of it.
	line, shown []byte
	cut         bool
}

func (s *session) newLogWriter() *logWriter { return &logWriter{session: s} }

func (s *session) copyLog(in io.Reader) {
	w := s.newLogWriter()
	idle := time.AfterFunc(time.Hour, w.showUnfinished)
	defer idle.Stop()
	for chunk := make([]byte, 16<<10); ; {
		n, err := in.Read(chunk)
		w.take(chunk[:n])
		if err != nil {
			w.finish()
			return
		}
		idle.Reset(quiet)
	}
}

func (w *logWriter) take(text []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	var out []byte
	for piece := range bytes.Lines(text) {
		if w.stream == nil {
			w.stream = w.session.redactor().Stream()
		}
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		room := maxLogLine - len(w.line)
		w.line, w.cut = append(w.line, piece[:min(room, len(piece))]...), w.cut || len(piece) > room
		if ended {
			out = append(append(out, w.unshown(w.stream, true)...), '\n')
			w.line, w.shown, w.cut = w.line[:0], nil, false
		}
	}
	if out != nil {
		w.session.log.write(out)
	}
}

func (w *logWriter) finish() {
	if len(w.line) > 0 {
		w.take([]byte("\n"))
	}
}

// showUnfinished shows a prompt or a progress bar. The line is kept, so that the rest of it is redacted with its
// start in view.
func (w *logWriter) showUnfinished() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.line) > 0 {
		w.session.log.write(w.unshown(new(*w.stream), false))
	}
}

func (w *logWriter) unshown(stream *inspect.Stream, ended bool) []byte {
	line := w.line
	if w.cut || !ended {
		line = line[:len(line)-secretStart(line, w.session.Secrets)]
	}
	line, findings := stream.Redact(line)
	if ended && findings != nil {
		w.session.noteLeaks(findings)
	}
	if w.cut {
		line = append(bytes.Clone(line[:max(0, len(line)-cutMargin)]), " [cut]"...)
	}
	line = inert(line)
	common := 0
	for common < min(len(line), len(w.shown)) && line[common] == w.shown[common] {
		common++
	}
	if common < len(line) {
		w.shown = bytes.Clone(line)
	}
	return line[common:]
}

func (s *session) noteLeaks(findings []inspect.Finding) {
	s.locked(func() {
		for _, f := range findings {
			s.record(subject{}, finding{rule: f.Rule, action: f.Action, note: "in the server's log"}, false)
		}
	})
}

// secretStart is the length of the longest end of text that could be the start of a secret.
func secretStart(text []byte, secrets []string) (longest int) {
	for _, secret := range secrets {
		for part := range strings.Lines(secret) {
			for n := min(len(text), len(part)-1); n > longest && n >= minSecretStart; n-- {
				if string(text[len(text)-n:]) == part[:n] {
					longest = n
				}
			}
		}
	}
	return longest
}

var controls = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m|[^\P{Cc}\t\r]`) })

// inert spells out what a terminal would obey, colours aside.
func inert(line []byte) []byte {
	if !bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\r' }) {
		return line
	}
	return controls().ReplaceAllFunc(line, func(match []byte) []byte {
		if bytes.HasSuffix(match, []byte("m")) {
			return match
		}
		return []byte(printable.Line(string(match)))
	})
}
