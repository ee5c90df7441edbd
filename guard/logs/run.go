package logs

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpm/spec/lazy"
)

// maxLineLength is how many bytes of a line are kept. Node prints the line of code that failed, and in a bundled
// program that can be the whole program.
const maxLineLength = 1000

// errorLine matches the line with which a runtime, or a logging library, reports an error. An indented line
// only gives details.
var errorLine = lazy.Regexp(`^(?:[\w.]*(?:Error|Exception)\b|panic:)|^(?:\S.{0,60})?\b(?i:error|fatal)\b`)

// Run writes the log of one run of a server. It is safe for concurrent use.
type Run struct {
	File File

	mutex sync.Mutex
	// lastError is the last line that looked like an error.
	lastError string
}

// These name the first argument of [File.append].
const fromServer, fromMcpm = true, false

// Started records that mcpm is about to launch the server.
func (r *Run) Started() { r.File.append(fromMcpm, "started") }

// AddLines records lines of the server's output.
func (r *Run) AddLines(lines []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	kept := make([]string, len(lines))
	for i, line := range lines {
		if len(line) > maxLineLength {
			line = strings.ToValidUTF8(line[:maxLineLength], "") + " [cut]"
		}
		kept[i] = line
		if errorLine().MatchString(line) {
			r.lastError = line
		}
	}
	// The file's size is checked before each write, so no write may be large.
	const linesPerWrite = 32
	for part := range slices.Chunk(kept, linesPerWrite) {
		r.File.append(fromServer, part...)
	}
}

// IsStackFrame reports whether a line is a frame of a JavaScript or Java stack trace.
func IsStackFrame(line string) bool {
	return strings.HasPrefix(line, "    at ") || strings.HasPrefix(line, "\tat ")
}

// Exited records the server's exit. After a failure it repeats the last error, which later output may have pushed out
// of sight.
func (r *Run) Exited(status int, failed bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	text := fmt.Sprint("exited with status ", status)
	if failed && r.lastError != "" {
		text += "; its last error was: " + strings.TrimSpace(r.lastError)
	}
	r.File.append(fromMcpm, text)
}

// CouldNotStart records why the server could not be launched.
func (f File) CouldNotStart(cause string) {
	f.append(fromMcpm, "could not start: "+strings.ReplaceAll(cause, "\n", ". "))
}

// Note adds a line of mcpm's own.
func (f File) Note(text string) { f.append(fromMcpm, text) }
