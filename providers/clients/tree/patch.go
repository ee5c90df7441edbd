package tree

import (
	"cmp"
	"slices"
	"strings"
)

// Patch collects replacements in a text and makes them all in one pass.
type Patch struct {
	Text    Text
	Newline string
	splices []splice
}

type splice struct {
	start, end int
	text       string
}

// NewPatch returns a patch that changes nothing yet.
func NewPatch(text Text) *Patch { return &Patch{Text: text, Newline: text.Newline()} }

// Replace puts text in place of the bytes from start to end.
func (p *Patch) Replace(start, end int, text string) {
	p.splices = append(p.splices, splice{start, end, text})
}

// Insert adds text at offset, after whatever was inserted there before.
func (p *Patch) Insert(offset int, text string) { p.Replace(offset, offset, text) }

// Cut removes the bytes from start to end. Cuts may overlap.
func (p *Patch) Cut(start, end int) { p.Replace(start, end, "") }

// CutLines removes whole lines together with the line break before them. This
// undoes an insertion at the end of a line, whether or not a break followed it.
func (p *Patch) CutLines(start, end int) {
	p.Cut(p.Text.BreakBefore(p.Text.SpacesBefore(start)), end)
}

// String returns the patched text.
func (p *Patch) String() string {
	slices.SortStableFunc(p.splices, func(a, b splice) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	pieces := make([]string, 0, 2*len(p.splices)+1)
	copied := 0
	for _, s := range p.splices {
		pieces = append(pieces, string(p.Text[copied:max(copied, s.start)]), s.text)
		copied = max(copied, s.end)
	}
	result := strings.Join(append(pieces, string(p.Text[copied:])), "")
	if strings.HasPrefix(string(p.Text), p.Newline) {
		return result
	}
	// The result must not start with a line break that the text did not start with. CutLines leaves one when it removes
	// the first line, which has no break before it to remove.
	return strings.TrimLeft(result, "\r\n")
}
