package inspect

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

// plainMarker returns a redaction marker that names only the rule, and so cannot be turned back into its value. It is
// for text that is never written back, such as a log.
func plainMarker(id ruleID) string { return "[redacted: " + rules[id].id + "]" }

// markerFor returns the text that replaces a match. With a session's memory, the marker also has an id, by which its
// value can be restored.
func (s *scanner) markerFor(text []byte, m match) string {
	if s.memory == nil {
		return plainMarker(m.rule)
	}
	return s.memory.Marker(rules[m.rule].id, text[m.start:min(m.end, len(text))])
}

// redactions returns the spans to redact, in order, merging those that touch.
func (s *scanner) redactions() []match {
	spans := slices.DeleteFunc(s.matches, func(m match) bool { return s.actionFor(m.rule) != guarding.Redact })
	slices.SortStableFunc(spans, func(a, b match) int { return a.start - b.start })
	merged := spans[:0]
	for _, m := range spans {
		if last := len(merged) - 1; last >= 0 && m.start <= merged[last].end {
			merged[last].end = max(merged[last].end, m.end)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}

// redactString returns the edits that replace spans of a JSON string's decoded text. The string's other escapes are
// kept.
func redactString(value frame.Value, spans []match, markerFor func(match) string) (edits []frame.Edit) {
	jsonOffset, textOffset := 1, 0
	// A string without escapes was scanned in place, so an invalid UTF-8 byte counts as one byte.
	inPlace := bytes.IndexByte(value, '\\') < 0
	for _, m := range spans {
		replacement := []byte(markerFor(m))
		start := jsonOffset
		for jsonOffset < len(value)-1 && textOffset < m.end {
			size, textSize := characterSize(value[jsonOffset:])
			if inPlace {
				textSize = size
			}
			jsonOffset, textOffset = jsonOffset+size, textOffset+textSize
			if textOffset <= m.start {
				start = jsonOffset
			}
		}
		if start < jsonOffset {
			edits = append(edits, frame.Edit{Old: value[start:jsonOffset], New: replacement})
		}
	}
	return edits
}

// characterSize returns the length of the first character in escaped, which is the remainder of a JSON string. size is
// its length in the JSON, and textSize its length when decoded.
func characterSize(escaped []byte) (size, textSize int) {
	const unit = len(`\u0000`)
	if escaped[0] != '\\' {
		c, size := utf8.DecodeRune(escaped)
		return size, utf8.RuneLen(c)
	}
	if escaped[1] != 'u' {
		return 2, 1
	}
	valueOf := func(escape []byte) rune {
		value, _ := strconv.ParseUint(string(escape[2:unit]), 16, 16)
		return rune(value)
	}
	c := valueOf(escaped)
	if !utf16.IsSurrogate(c) {
		return unit, utf8.RuneLen(c)
	}
	if bytes.HasPrefix(escaped[unit:], []byte(`\u`)) && utf16.DecodeRune(c, valueOf(escaped[unit:])) != utf8.RuneError {
		return 2 * unit, utf8.UTFMax
	}
	return unit, utf8.RuneLen(utf8.RuneError)
}
