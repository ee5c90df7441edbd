package inspect

import (
	"bytes"
	"encoding/base64"
	"slices"

	"mcpm/guard/frame"
)

// isBlob reports whether MCP defines the string at a path as base64.
func isBlob(path frame.Path) bool {
	return hasKeyAt(path, -1, "blob") || hasKeyAt(path, -1, "data") && hasKeyAt(path, -3, "content")
}

// redactBlob decodes a base64 text, redacts the decoded bytes and encodes them again. Redacting the text directly would
// corrupt it, because a credential seldom lines up with base64's four-character groups. spans are the matches in the
// encoded text.
func (s *scanner) redactBlob(text []byte, spans []match) (clean []byte, isBase64 bool) {
	content, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, false
	}
	approximate := decodedSpans(text, spans, len(content))
	s.scanString(content)
	exact := s.redactions()
	// Also redact the matches that were found only in the encoded text.
	s.matches = slices.Concat(exact, slices.DeleteFunc(approximate, func(m match) bool {
		next, _ := slices.BinarySearchFunc(exact, m.start+1, func(e match, offset int) int { return e.end - offset })
		return next < len(exact) && exact[next].start < m.end
	}))
	var redacted []byte
	offset := 0
	for _, m := range s.redactions() {
		redacted = append(append(redacted, content[offset:m.start]...), s.markerFor(content, m)...)
		offset = min(m.end, len(content))
	}
	return base64.StdEncoding.AppendEncode(nil, append(redacted, content[offset:]...)), true
}

// decodedSpans maps sorted spans of a base64 text to the decoded bytes that they overlap. size is the decoded length.
func decodedSpans(text []byte, spans []match, size int) (decoded []match) {
	offset, digits := 0, 0
	digitsBefore := func(to int) int {
		part := text[offset:min(to, len(text))]
		digits += len(part) - bytes.Count(part, []byte("\n")) - bytes.Count(part, []byte("\r"))
		offset += len(part)
		return digits
	}
	for _, m := range spans {
		m.start = min(size, digitsBefore(m.start)*3/4)
		m.end = min(size, (digitsBefore(m.end)*3+3)/4)
		decoded = append(decoded, m)
	}
	return decoded
}
