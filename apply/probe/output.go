package probe

import (
	"bufio"
	"io"
	"strings"

	"mcpm/guard/logs"
)

const (
	maxLineLength = 4096
	maxShownLines = 10
)

// LastLines reads a stream to its end, and returns the last few lines that say something.
func LastLines(stream io.Reader) []string {
	var last []string
	readLines(stream, func(line string) { last = appendLine(last, line, maxShownLines) })
	return last
}

// readLines drops an overlong line instead of truncating it, because a truncated secret could not be redacted.
func readLines(stream io.Reader, onLine func(string)) {
	reader := bufio.NewReaderSize(stream, maxLineLength)
	for overlong := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if !overlong && !more {
			onLine(string(line))
		}
		overlong = more
	}
}

// appendLine keeps the last limit lines. It skips the frames of a stack trace, which would push out the error above
// them.
func appendLine(lines []string, line string, limit int) []string {
	if trimmed := strings.TrimSpace(line); trimmed == "" || logs.IsStackFrame(line) {
		return lines
	}
	return append(lines[max(0, len(lines)+1-limit):], line)
}
