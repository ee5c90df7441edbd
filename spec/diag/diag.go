// Package diag reports problems in the files that people write.
//
// An [Error] holds every problem that was found, with the files that they
// point into. The files may be a stranger's and may hold a pasted credential,
// so nothing is shown before it has been made printable, and a line that looks
// like a credential is not shown at all.
package diag

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/printable"
)

// BOM is the byte order mark that some editors put before UTF-8 text.
const BOM = "\uFEFF"

// maxMessage is how many characters of a summary or a detail are shown.
const maxMessage = 1000

// File is a file as it is on disk.
type File struct {
	Name string
	Data []byte
}

// Text returns the content without a byte order mark and with line feeds for
// line ends. The byte offsets of every range count in this text.
func (f File) Text() []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(f.Data, []byte(BOM)), []byte("\r\n"), []byte("\n"))
}

// At returns an error about a place in a file. The summary says what is wrong;
// the detail is whole sentences and ends in what to do about it.
func At(place hcl.Range, summary, detail string) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &place, Extra: remedied{}}
}

type remedied struct{}

// HasRemedy tells a diagnostic made by [At] from one that a library made.
func HasRemedy(diagnostic *hcl.Diagnostic) bool {
	_, ok := diagnostic.Extra.(remedied)
	return ok
}

// Error is a set of diagnostics and the files that they point into.
type Error struct {
	Diagnostics hcl.Diagnostics
	Files       []File
}

// Item is one diagnostic as a program reads it. File, Line and Column are zero
// for a problem that is in no file.
type Item struct {
	Severity string `json:"severity"`
	Summary  string `json:"summary"`
	Detail   string `json:"detail"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
}

// Error lists the diagnostics without their source lines.
func (e *Error) Error() string {
	var lines []string
	for _, item := range e.Items() {
		line := item.Summary + ". " + item.Detail
		if item.File != "" {
			line = item.place() + ": " + line
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Items returns the diagnostics in source order.
func (e *Error) Items() []Item {
	items := make([]Item, len(e.Diagnostics))
	for i, diagnostic := range e.sorted() {
		items[i] = newItem(diagnostic)
	}
	return items
}

// sorted orders the diagnostics by file and place. Those that have no place
// come last.
func (e *Error) sorted() hcl.Diagnostics {
	sorted := slices.Clone(e.Diagnostics)
	slices.SortStableFunc(sorted, func(a, b *hcl.Diagnostic) int {
		fileA, offsetA := e.rank(a.Subject)
		fileB, offsetB := e.rank(b.Subject)
		return cmp.Or(cmp.Compare(fileA, fileB), cmp.Compare(offsetA, offsetB))
	})
	return sorted
}

func (e *Error) rank(place *hcl.Range) (file, offset int) {
	if place == nil {
		return len(e.Files), 0
	}
	return slices.IndexFunc(e.Files, func(f File) bool { return f.Name == place.Filename }), place.Start.Byte
}

func newItem(diagnostic *hcl.Diagnostic) Item {
	item := Item{
		Severity: "error",
		Summary:  printable.Line(keepStart(diagnostic.Summary, maxMessage)),
		Detail:   printable.Lines(keepEnd(diagnostic.Detail, maxMessage)), // the remedy is at the end
	}
	if diagnostic.Severity == hcl.DiagWarning {
		item.Severity = "warning"
	}
	if place := diagnostic.Subject; place != nil {
		item.File, item.Line, item.Column = printable.Line(place.Filename), place.Start.Line, place.Start.Column
	}
	return item
}

func (i Item) place() string { return fmt.Sprintf("%s:%d:%d", i.File, i.Line, i.Column) }
