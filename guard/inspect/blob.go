package inspect

import (
	"bytes"
	"encoding/base64"
	"slices"

	"mcpm/guard/frame"
)

// isBlob reports whether the protocol has base64 at a path.
func isBlob(path frame.Path) bool {
	return isAt(path, -1, "blob") || isAt(path, -1, "data") && isAt(path, -3, "content")
}

// redactBlob puts the markers into the bytes that a text encodes, since a credential seldom begins and ends
// with a group of characters. The spans are what was found in the text itself.
func (s *scanner) redactBlob(text []byte, spans []note) (clean []byte, isBase64 bool) {
	content, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, false
	}
	rough := inDecoded(text, spans, len(content))
	s.read(content)
	exact := s.redactions()
	// What shows only in the encoded form is hidden too.
	s.notes = slices.Concat(exact, slices.DeleteFunc(rough, func(n note) bool {
		next, _ := slices.BinarySearchFunc(exact, n.start+1, func(e note, at int) int { return e.end - at })
		return next < len(exact) && exact[next].start < n.end
	}))
	var redacted []byte
	at := 0
	for _, n := range s.redactions() {
		redacted = append(append(redacted, content[at:n.start]...), s.markerFor(content, n)...)
		at = min(n.end, len(content))
	}
	return base64.StdEncoding.AppendEncode(nil, append(redacted, content[at:]...)), true
}

// inDecoded returns the bytes that ordered spans of base64 have a bit of, in a content of some size.
func inDecoded(text []byte, spans []note, size int) (decoded []note) {
	at, digits := 0, 0
	digitsBefore := func(to int) int {
		part := text[at:min(to, len(text))]
		digits += len(part) - bytes.Count(part, []byte("\n")) - bytes.Count(part, []byte("\r"))
		at += len(part)
		return digits
	}
	for _, n := range spans {
		n.start = min(size, digitsBefore(n.start)*3/4)
		n.end = min(size, (digitsBefore(n.end)*3+3)/4)
		decoded = append(decoded, n)
	}
	return decoded
}
