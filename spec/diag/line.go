package diag

import (
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/text/width"

	"mcpm/spec/printable"
)

const (
	// maxPartLength is how many characters are shown of each part of a line.
	maxPartLength = 60
	// contextBytes is how many bytes of a line are read on each side of a position.
	contextBytes = 1000
)

// line is a line of source, split around the range that a diagnostic marks.
type line struct{ before, marked, after string }

func lineAt(text string, subject hcl.Range) line {
	start := min(max(subject.Start.Byte, 0), len(text))
	fromStart, _, _ := strings.Cut(text[start:min(start+contextBytes, len(text))], "\n")
	length := min(max(subject.End.Byte-start, 0), len(fromStart))
	before := text[max(start-contextBytes, 0):start]
	return line{
		before: before[strings.LastIndexByte(before, '\n')+1:],
		marked: fromStart[:length],
		after:  fromStart[length:],
	}
}

// forDisplay returns the line shortened to a readable length and made safe for a terminal.
func (l line) forDisplay() line {
	show := func(part string) string { return printable.Line(strings.ReplaceAll(part, "\t", "  ")) }
	return line{
		before: show(keepEnd(l.before, maxPartLength)),
		marked: show(keepStart(l.marked, maxPartLength)),
		after:  show(keepStart(l.after, maxPartLength)),
	}
}

// keepStart shortens s to its first limit characters.
func keepStart(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return s
}

// keepEnd shortens s to its last limit characters.
func keepEnd(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return "…" + string(runes[len(runes)-limit:])
	}
	return s
}

// displayWidth returns how many columns s takes on a terminal.
func displayWidth(s string) int {
	total := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}
