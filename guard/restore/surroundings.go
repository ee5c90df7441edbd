package restore

import (
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/marker"
	"mcpm/spec/lazy"
)

// contextBytes is how much text is kept on each side of a marker.
const contextBytes = 512

// surroundings is the text on both sides of a marker.
type surroundings struct{ before, after string }

// surroundingsOf returns the surroundings of a marker in text, which is the value of the JSON member named key. Unless
// that member holds a file's text, it is treated as if written as "key": "text", so that it compares equal whether a
// server passes it as text or as structured data.
func surroundingsOf(key, text string, match marker.Match) surroundings {
	s := surroundings{
		text[max(0, match.Start-contextBytes):match.Start], text[match.End:min(len(text), match.End+contextBytes)],
	}
	if isText(tools.Split(key)) {
		return s
	}
	return surroundings{`"` + key + `": "` + jsonEscaper.Replace(s.before), jsonEscaper.Replace(s.after) + `"`}
}

var jsonEscaper = strings.NewReplacer("\r", `\r`, "\n", `\n`, `"`, `\"`)

// line returns the parts of the marker's line before and after it.
func (s surroundings) line() (left, right string) {
	right, _, _ = strings.Cut(s.after, "\n")
	return s.before[strings.LastIndexByte(s.before, '\n')+1:], strings.TrimRight(right, " \t\r")
}

// stringContents captures a part of a quoted string.
const stringContents = `((?:[^"'\\\n]|\\.)*)`

var (
	// memberStart and memberEnd match the text before and after a marker inside a quoted string that follows a name
	// ("key": "...") or, in a list, another string.
	memberStart = lazy.Regexp(
		`(?:^|[{\[,(\n])\s*(?:["']?([\w.$-]+)["']? ?: ?|"([^"\n]*",)\s*)["']` + stringContents + `$`)
	memberEnd = lazy.Regexp(`^` + stringContents + `["'][ \t\r]*(?:[,}\])\n]|$)`)
	// lineNumber matches the number that some tools put before each line of a file.
	lineNumber      = lazy.Regexp(`^\s*\d+(?:\t|→|[:|] )`)
	numberOrBoolean = lazy.Regexp(`\b(?:\d+|(?i:true|false))\b`)
	addressPattern  = lazy.Regexp(`://[^\s"']+|\b(?:[\w-]+\.)+[A-Za-z]{2,}\b|\b\d+(?:\.\d+){3}\b`)
)

// shape returns the text around a value that must not change: the member or list item whose string contains it, or
// else its line. In a line, only indentation, numbers and booleans may change.
func (s surroundings) shape(value string) string {
	left, right := s.line()
	start, end := memberStart().FindStringSubmatch(s.before), memberEnd().FindStringSubmatch(s.after)
	if start != nil && end != nil {
		return "member\x00" + strings.Join(append(start[1:], withoutPorts(end[1])), "\x00")
	}
	// For a multi-line value the indentation must not change either, because the value's later lines keep their
	// indentation.
	if !strings.Contains(value, "\n") {
		left = strings.TrimLeft(lineNumber().ReplaceAllString(left, ""), " \t\uFEFF")
	}
	return numberOrBoolean().ReplaceAllString(left+"\x00"+strings.TrimSuffix(right, ","), "0")
}

// allowsMoveTo reports whether a value whose surroundings were s may be restored where the surroundings are next.
func (s surroundings) allowsMoveTo(next surroundings, value string) bool {
	if s.shape(value) != next.shape(value) {
		return false
	}
	// Refuse a new address on the value's line, because the value could be sent there.
	left, right := next.line()
	oldAddresses := addressPattern().FindAllString(withoutPorts(s.before+" "+s.after), -1)
	return !slices.ContainsFunc(addressPattern().FindAllString(withoutPorts(nearText(left, right)), -1),
		func(found string) bool { return !slices.Contains(oldAddresses, found) })
}

// nearText joins the two halves of a line. It shortens long halves to well within contextBytes, without cutting an
// address.
func nearText(left, right string) string {
	const limit, breaks = contextBytes / 2, " \t\"'"
	if len(left) > limit {
		left = left[len(left)-limit:]
		left = left[strings.IndexAny(left+" ", breaks):]
	}
	if len(right) > limit {
		right = right[:strings.LastIndexAny(right[:limit], breaks)+1]
	}
	return left + " " + right
}

// prefix returns the last few characters before a marker, without any brackets that may belong to a miscopied marker.
func (s surroundings) prefix() string {
	const limit = 16
	left, _ := s.line()
	left = strings.NewReplacer(" ", "", "\t", "").Replace(strings.TrimRight(left, `[<({*_\ `))
	return left[max(0, len(left)-limit):]
}

// outside returns the text of s that lies outside inner. On a side where inner does not match s, the result is empty.
func (s surroundings) outside(inner surroundings) (outer surroundings) {
	if before, fits := strings.CutSuffix(s.before, inner.before); fits {
		outer.before = before
	}
	if after, fits := strings.CutPrefix(s.after, inner.after); fits {
		outer.after = after
	}
	return outer
}

// extendedBy returns s with the text of outer added on both sides. It is the reverse of outside.
func (s surroundings) extendedBy(outer surroundings) surroundings {
	before, after := outer.before+s.before, s.after+outer.after
	return surroundings{before[max(0, len(before)-contextBytes):], after[:min(len(after), contextBytes)]}
}
