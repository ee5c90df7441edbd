package restore

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/marker"
)

// reach is how much text is kept on each side of a marker.
const reach = 512

// surroundings is the text on both sides of a marker.
type surroundings struct{ before, after string }

// around takes the name of the member that the text is. A record's field is read as JSON would
// write it, so that it is the same whether a server gives or takes it as text or as structure.
func around(key, text string, f marker.Found) surroundings {
	s := surroundings{text[max(0, f.Start-reach):f.Start], text[f.End:min(len(text), f.End+reach)]}
	if isText(tools.Split(key)) {
		return s
	}
	return surroundings{`"` + key + `": "` + escapes.Replace(s.before), escapes.Replace(s.after) + `"`}
}

var escapes = strings.NewReplacer("\r", `\r`, "\n", `\n`, `"`, `\"`)

// line returns the marker's own line.
func (s surroundings) line() (left, right string) {
	right, _, _ = strings.Cut(s.after, "\n")
	return s.before[strings.LastIndexByte(s.before, '\n')+1:], strings.TrimRight(right, " \t\r")
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

const inString = `((?:[^"'\\\n]|\\.)*)`

var (
	// A member is a quoted string with a name before it, or in a list with another string before it.
	memberStart = pattern(`(?:^|[{\[,(\n])\s*(?:["']?([\w.$-]+)["']? ?: ?|"([^"\n]*",)\s*)["']` + inString + `$`)
	memberEnd   = pattern(`^` + inString + `["'][ \t\r]*(?:[,}\])\n]|$)`)
	lineNumber  = pattern(`^\s*\d+(?:\t|→|[:|] )`)
	setting     = pattern(`\b(?:\d+|(?i:true|false))\b`)
	address     = pattern(`://[^\s"']+|\b(?:[\w-]+\.)+[A-Za-z]{2,}\b|\b\d+(?:\.\d+){3}\b`)
)

// shape is what must stay the same around a value: the member of a record that it is in, or else its
// line, in which only the indentation, numbers and switches may change.
func (s surroundings) shape(value string) string {
	left, right := s.line()
	start, end := memberStart().FindStringSubmatch(s.before), memberEnd().FindStringSubmatch(s.after)
	if start != nil && end != nil {
		return "member\x00" + strings.Join(append(start[1:], withoutPorts(end[1])), "\x00")
	}
	// The further lines of a long value have the indentation that its first had.
	if !strings.Contains(value, "\n") {
		left = strings.TrimLeft(lineNumber().ReplaceAllString(left, ""), " \t\uFEFF")
	}
	return setting().ReplaceAllString(left+"\x00"+strings.TrimSuffix(right, ","), "0")
}

// admits reports whether a value that stood in s may go into next.
func (s surroundings) admits(next surroundings, value string) bool {
	if s.shape(value) != next.shape(value) {
		return false
	}
	// A new address on the value's own line could be where it is sent.
	left, right := next.line()
	known := address().FindAllString(withoutPorts(s.before+" "+s.after), -1)
	return !slices.ContainsFunc(address().FindAllString(withoutPorts(near(left, right)), -1), func(found string) bool {
		return !slices.Contains(known, found)
	})
}

// near cuts a long line well within what is kept of it, and not inside an address.
func near(left, right string) string {
	const most, breaks = reach / 2, " \t\"'"
	if len(left) > most {
		left = left[len(left)-most:]
		left = left[strings.IndexAny(left+" ", breaks):]
	}
	if len(right) > most {
		right = right[:strings.LastIndexAny(right[:most], breaks)+1]
	}
	return left + " " + right
}

// lead is the end of the text before a marker, without the brackets that may have become part of it.
func (s surroundings) lead() string {
	const most = 16
	left, _ := s.line()
	left = strings.NewReplacer(" ", "", "\t", "").Replace(strings.TrimRight(left, `[<({*_\ `))
	return left[max(0, len(left)-most):]
}

// beyond returns what s has further out than a piece of it. A side that is no piece of s has nothing.
func (s surroundings) beyond(piece surroundings) (outer surroundings) {
	if before, fits := strings.CutSuffix(s.before, piece.before); fits {
		outer.before = before
	}
	if after, fits := strings.CutPrefix(s.after, piece.after); fits {
		outer.after = after
	}
	return outer
}

func (s surroundings) within(outer surroundings) surroundings {
	before, after := outer.before+s.before, s.after+outer.after
	return surroundings{before[max(0, len(before)-reach):], after[:min(len(after), reach)]}
}
