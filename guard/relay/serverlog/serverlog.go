// Package serverlog copies a server's stderr and stray output to the client's log, with secrets redacted and terminal
// control characters escaped.
package serverlog

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"

	"mcpm/guard/inspect"
	"mcpm/guard/logs"
	"mcpm/guard/relay/stdio"
	"mcpm/spec/lazy"
	"mcpm/spec/printable"
)

const (
	// MaxLine is the length at which a line is truncated.
	MaxLine = 64 << 10
	// cutMargin is how many more bytes are dropped from a truncated line, because a credential that was cut short may
	// not be recognised.
	cutMargin = 1 << 10
	// minSecretPrefix is the length of the shortest prefix of a secret that is withheld at the end of an unfinished line.
	minSecretPrefix = 4
	// maxLastLines and maxLastLength limit what [Writer.LastLines] returns.
	maxLastLines  = 10
	maxLastLength = 300
)

// Writer redacts a server's free text line by line, and writes it to a log.
type Writer struct {
	Log *stdio.Outbox
	// Verbatim makes the log get the text unchanged. [Writer.LastLines] is still redacted.
	Verbatim bool
	// Redactor is called at the first output, so that a silent server costs nothing.
	Redactor func() *inspect.Inspector
	// Secrets are the secret values that the server was given.
	Secrets []string
	// OnLeak receives the findings of each finished line in which something was redacted.
	OnLeak func([]inspect.Finding)
	// OnLines, if set, receives the finished lines, redacted and without colour codes.
	OnLines func([]string)

	mu     sync.Mutex
	stream *inspect.Stream
	// line is the current unfinished line, and shown is the redacted part of it that has been written.
	line, shown []byte
	// truncated is true if the current line is longer than MaxLine.
	truncated bool
	// last holds the result of [Writer.LastLines].
	last []string
}

// Copy passes everything that it reads from in to [Writer.Add], until in ends.
func (w *Writer) Copy(in io.Reader) {
	// Show an unfinished line once the server falls silent. The hour only stands in until the first read resets the
	// timer.
	idle := time.AfterFunc(time.Hour, w.showUnfinished)
	defer idle.Stop()
	for chunk := make([]byte, 16<<10); ; {
		n, err := in.Read(chunk)
		w.Add(chunk[:n])
		if err != nil {
			w.finish()
			return
		}
		idle.Reset(stdio.IdleTime)
	}
}

// Add redacts and writes each line that text completes.
func (w *Writer) Add(text []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	out := w.redactLines(text)
	if w.Verbatim {
		out = text
	}
	if len(out) > 0 {
		w.Log.Send(out)
	}
}

// redactLines returns the lines that text completes, redacted.
func (w *Writer) redactLines(text []byte) (out []byte) {
	var lines []string
	for piece := range bytes.Lines(text) {
		if w.stream == nil {
			w.stream = w.Redactor().Stream()
		}
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		remaining := MaxLine - len(w.line)
		w.line, w.truncated = append(w.line, piece[:min(remaining, len(piece))]...), w.truncated || len(piece) > remaining
		if ended {
			out = append(append(out, w.redactPending(w.stream, ended)...), '\n')
			if line := string(bytes.TrimRight(w.shown, "\r")); strings.TrimSpace(line) != "" {
				lines = append(lines, withoutColours(line))
			}
			w.line, w.shown, w.truncated = w.line[:0], nil, false
		}
	}
	for _, line := range lines {
		w.keep(line)
	}
	if w.OnLines != nil && lines != nil {
		w.OnLines(lines)
	}
	return out
}

// keep remembers a line for [Writer.LastLines]. It skips the frames of a stack trace, which would push out the error
// above them.
func (w *Writer) keep(line string) {
	if !logs.IsStackFrame(line) {
		start := strings.ToValidUTF8(line[:min(len(line), maxLastLength)], "")
		w.last = append(w.last[max(len(w.last)-maxLastLines+1, 0):], start)
	}
}

func withoutColours(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return controlPattern().ReplaceAllString(line, "")
}

// LastLines returns the start of the last few lines, redacted and without colour codes. Call it after [Writer.Copy].
func (w *Writer) LastLines() []string { return w.last }

// finish ends a last line that has no line feed.
func (w *Writer) finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.line) == 0 {
		return
	}
	if out := w.redactLines([]byte("\n")); !w.Verbatim {
		w.Log.Send(out)
	}
}

// showUnfinished writes an unfinished line, such as a prompt or a progress bar. The line stays in the buffer, so
// that it is redacted as a whole when the rest arrives.
func (w *Writer) showUnfinished() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.line) > 0 && !w.Verbatim {
		const ended = false
		// The stream is copied, because the same line goes through it again when it is complete.
		w.Log.Send(w.redactPending(new(*w.stream), ended))
	}
}

// redactPending redacts the current line, and returns the part of it that has not been written yet. ended is true if
// the line is complete.
func (w *Writer) redactPending(stream *inspect.Stream, ended bool) []byte {
	line := w.line
	if w.truncated || !ended {
		line = line[:len(line)-secretPrefixLength(line, w.Secrets)]
	}
	line, findings := stream.Redact(line)
	if ended && findings != nil {
		w.OnLeak(findings)
	}
	if w.truncated {
		line = append(bytes.Clone(line[:max(0, len(line)-cutMargin)]), " [cut]"...)
	}
	line = escapeControls(line)
	common := 0
	for common < min(len(line), len(w.shown)) && line[common] == w.shown[common] {
		common++
	}
	if common < len(line) {
		w.shown = bytes.Clone(line)
	}
	return line[common:]
}

// secretPrefixLength returns the length of the longest suffix of text that is a prefix of a secret.
func secretPrefixLength(text []byte, secrets []string) (longest int) {
	for _, secret := range secrets {
		for part := range strings.Lines(secret) {
			for n := min(len(text), len(part)-1); n > longest && n >= minSecretPrefix; n-- {
				if string(text[len(text)-n:]) == part[:n] {
					longest = n
				}
			}
		}
	}
	return longest
}

// controlPattern matches a colour code, or any control character but a tab and a carriage return.
var controlPattern = lazy.Regexp(`\x1b\[[0-9;]*m|[^\P{Cc}\t\r]`)

// escapeControls escapes the control characters that a terminal would obey, except for colour codes.
func escapeControls(line []byte) []byte {
	if !bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\r' }) {
		return line
	}
	return controlPattern().ReplaceAllFunc(line, func(match []byte) []byte {
		if bytes.HasSuffix(match, []byte("m")) {
			return match
		}
		return []byte(printable.Line(string(match)))
	})
}
