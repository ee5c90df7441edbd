// Package diag reports problems in the files that people write.
//
// An [Error] holds every problem that was found, and the files that the problems point into. Those files are
// untrusted and may contain a pasted credential. All output is therefore made printable, and a line that looks like
// a credential is never shown.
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

// maxMessageLength is how many characters of a summary or a detail are shown.
const maxMessageLength = 1000

// File is a file's name and its raw bytes.
type File struct {
	Name string
	Data []byte
}

// Text returns the content without a byte order mark, and with CRLF converted to LF. The byte offsets in all ranges
// refer to this text.
func (f File) Text() []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(f.Data, []byte(BOM)), []byte("\r\n"), []byte("\n"))
}

// At returns an error at a position in a file. The summary says what is wrong. The detail is whole sentences, and
// ends with what to do about the problem.
func At(subject hcl.Range, summary, detail string) *hcl.Diagnostic {
	return &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &subject, Extra: hasRemedyMark{},
	}
}

// hasRemedyMark is the Extra value of each diagnostic that [At] makes.
type hasRemedyMark struct{}

// HasRemedy reports whether a diagnostic was made by [At], and so ends with advice. A library's diagnostics do not.
func HasRemedy(diagnostic *hcl.Diagnostic) bool {
	_, ok := diagnostic.Extra.(hasRemedyMark)
	return ok
}

// Error is a set of diagnostics and the files that they point into.
type Error struct {
	Diagnostics hcl.Diagnostics
	Files       []File
}

// Item is one diagnostic in the form used for JSON output. File, Line and Column are zero for a problem that is not
// in a file.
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
			line = item.location() + ": " + line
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

// sorted returns the diagnostics by file and position. Those without a position come last.
func (e *Error) sorted() hcl.Diagnostics {
	sorted := slices.Clone(e.Diagnostics)
	slices.SortStableFunc(sorted, func(a, b *hcl.Diagnostic) int {
		fileA, offsetA := e.sortKey(a.Subject)
		fileB, offsetB := e.sortKey(b.Subject)
		return cmp.Or(cmp.Compare(fileA, fileB), cmp.Compare(offsetA, offsetB))
	})
	return sorted
}

// sortKey returns the index of a position's file in e.Files, and its offset in that file.
func (e *Error) sortKey(subject *hcl.Range) (file, offset int) {
	if subject == nil {
		return len(e.Files), 0
	}
	return slices.IndexFunc(e.Files, func(f File) bool { return f.Name == subject.Filename }), subject.Start.Byte
}

func newItem(diagnostic *hcl.Diagnostic) Item {
	item := Item{
		Severity: "error",
		Summary:  printable.Line(keepStart(diagnostic.Summary, maxMessageLength)),
		Detail:   printable.Lines(keepEnd(diagnostic.Detail, maxMessageLength)), // The end holds the advice.
	}
	if diagnostic.Severity == hcl.DiagWarning {
		item.Severity = "warning"
	}
	if subject := diagnostic.Subject; subject != nil {
		item.File, item.Line, item.Column = printable.Line(subject.Filename), subject.Start.Line, subject.Start.Column
	}
	return item
}

func (i Item) location() string { return fmt.Sprintf("%s:%d:%d", i.File, i.Line, i.Column) }
