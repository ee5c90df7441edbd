package probe

import (
	"bufio"
	"io"
	"strings"
)

// LastLines reads a stream to its end, and returns the last few lines. It drops an overlong line instead of
// truncating it, because a truncated secret could not be redacted.
func LastLines(stream io.Reader) []string {
	const maxLines = 10
	var last []string
	reader := bufio.NewReader(stream)
	for overlong := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return last
		}
		if !overlong && !more && strings.TrimSpace(string(line)) != "" {
			last = append(last[max(0, len(last)+1-maxLines):], string(line))
		}
		overlong = more
	}
}
