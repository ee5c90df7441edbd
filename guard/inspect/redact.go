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

// marker is for text that nobody writes back, such as a log.
func marker(id ruleID) string { return "[redacted: " + rules[id].id + "]" }

func (s *scanner) markerFor(text []byte, n note) string {
	if s.keeper == nil {
		return marker(n.rule)
	}
	return s.keeper.Marker(rules[n.rule].id, text[n.start:min(n.end, len(text))])
}

// redactions returns the places to redact in order, with those that touch made one.
func (s *scanner) redactions() []note {
	spans := slices.DeleteFunc(s.notes, func(n note) bool { return s.actionFor(n.rule) != guarding.Redact })
	slices.SortStableFunc(spans, func(a, b note) int { return a.start - b.start })
	merged := spans[:0]
	for _, n := range spans {
		if last := len(merged) - 1; last >= 0 && n.start <= merged[last].end {
			merged[last].end = max(merged[last].end, n.end)
		} else {
			merged = append(merged, n)
		}
	}
	return merged
}

// redactString returns the edits that replace parts of a string's text, and leave its other escapes as they are.
func redactString(value frame.Value, spans []note, markerFor func(note) string) (edits []frame.Edit) {
	at, read := 1, 0 // in the JSON, and in its text
	// A string without escapes is read where it lies, so a byte that is not UTF-8 keeps its size.
	inPlace := bytes.IndexByte(value, '\\') < 0
	for _, n := range spans {
		replacement := []byte(markerFor(n))
		start := at
		for at < len(value)-1 && read < n.end {
			size, textSize := character(value[at:])
			if inPlace {
				textSize = size
			}
			at, read = at+size, read+textSize
			if read <= n.start {
				start = at
			}
		}
		if start < at {
			edits = append(edits, frame.Edit{Old: value[start:at], New: replacement})
		}
	}
	return edits
}

// character measures the character that begins the rest of a JSON string, as written and as read.
func character(rest []byte) (size, textSize int) {
	const unit = len(`\u0000`)
	if rest[0] != '\\' {
		c, size := utf8.DecodeRune(rest)
		return size, utf8.RuneLen(c)
	}
	if rest[1] != 'u' {
		return 2, 1
	}
	valueOf := func(escape []byte) rune {
		value, _ := strconv.ParseUint(string(escape[2:unit]), 16, 16)
		return rune(value)
	}
	c := valueOf(rest)
	if !utf16.IsSurrogate(c) {
		return unit, utf8.RuneLen(c)
	}
	if bytes.HasPrefix(rest[unit:], []byte(`\u`)) && utf16.DecodeRune(c, valueOf(rest[unit:])) != utf8.RuneError {
		return 2 * unit, utf8.UTFMax
	}
	return unit, utf8.RuneLen(utf8.RuneError)
}
