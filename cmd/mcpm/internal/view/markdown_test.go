package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mcpm/plan/change"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// item is a kind of resource that the renderer has never heard of.
type item struct{ colour string }

func (i item) Describe(d *change.Description) { d.Add("colour", i.colour) }
func (i item) Row(change.Change) []change.Cell {
	return []change.Cell{{Heading: "Colour", Text: i.colour}}
}

type group []addr.Address

func (group) Describe(*change.Description) {}
func (g group) Members() []addr.Address    { return g }

func TestTheSummaryHasARowForWhatChangesOrGetsWider(t *testing.T) {
	a, b, c := addr.Server("a"), addr.Server("b"), addr.Server("c")
	got := summaryTable([]change.Change{
		{
			Address: addr.Confine("box"), Action: change.Update, Before: group{a, b, c}, After: group{a, b},
			Wider: []string{"reaches example.com", "server.c is no longer confined"},
		},
		{Address: a, Action: change.Create, After: item{"red"}, Wider: []string{"is given secret.token"}},
		{Address: addr.Secret("token"), Action: change.Update, Wider: []string{"runs a command"}},
		{Address: addr.Secret("harmless"), Action: change.Create},
	})
	want := strings.ReplaceAll(`
| Resource | Colour | Wider |
| --- | --- | --- |
| 'server.a' (new) | 'red' | 'confine.box: reaches example.com'<br>'is given secret.token' |
| 'server.b' |  | 'confine.box: reaches example.com' |
| 'server.c' |  | 'confine.box: is no longer confined' |
| 'secret.token' |  | 'runs a command' |
`, "'", "`")
	if got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestAHugePlanFitsInACommentAndSaysSoAboveTheFold(t *testing.T) {
	long := strings.Repeat("é", 3000)
	var report change.Report
	for i := range 300 {
		report.Changes = append(report.Changes, change.Change{
			Address: addr.Server(fmt.Sprint("s", i)), Action: change.Create, After: item{long},
			Wider: slices.Repeat([]string{long}, 7),
		})
		report.Findings = append(report.Findings, finding.Finding{Severity: finding.Error, Message: long},
			finding.Finding{Severity: finding.Warning, Message: long})
	}
	var comment strings.Builder
	Printer{Out: &comment}.Markdown(report)
	if comment.Len() > 65_000 || !utf8.ValidString(comment.String()) {
		t.Errorf("the comment has %d bytes, or is not UTF-8", comment.Len())
	}
	visible, _, _ := strings.Cut(outsideCode(t, comment.String()), "<details>")
	for _, want := range []string{"<table>", "and 2 more", "The table leaves out", "cut or left out"} {
		if !strings.Contains(visible, want) {
			t.Errorf("no %q in:\n%s", want, visible)
		}
	}
}
