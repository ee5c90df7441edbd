package frame

import "bytes"

// CutBanner separates a server's first reply from start-up output that precedes it on the same line. For any other
// line it returns a nil banner and the whole line.
func CutBanner(line []byte) (banner, rest []byte) {
	start := bytes.Index(line, []byte(`{"`))
	if start <= 0 || len(bytes.TrimSpace(line[:start])) == 0 {
		return nil, line
	}
	value, _ := Parse(line[start:])
	// Accept only a reply. A request after other text is more likely the server logging a message that it received.
	if m, err := ReadMessage(value); err != nil || m.Method != "" {
		return nil, line
	}
	return line[:start], line[start:]
}
