package view

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"mcpm/plan/change"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// outsideCode renders a comment as GitHub's Markdown, and returns the HTML without the content of its code elements.
func outsideCode(t *testing.T, comment string) string {
	t.Helper()
	var page strings.Builder
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := markdown.Convert([]byte(comment), &page); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(comment, "\r\x1b") {
		t.Fatalf("the comment has a control character: %q", comment)
	}
	return regexp.MustCompile(`<code[^>]*>[^<]*</code>`).ReplaceAllString(page.String(), "<code/>")
}

func FuzzMarkdownKeepsTextAsText(f *testing.F) {
	for _, seed := range []string{
		"a\r````\n```\n![b](c) \x1b[0m", "` | @mention | `", `a\| b \\| c \`, "</code></details>\n\n<img src=x>", "~~~",
	} {
		f.Add(seed)
	}
	render := func(t *testing.T, text string) string {
		var comment strings.Builder
		Printer{Out: &comment}.Markdown(change.Report{
			Changes: []change.Change{{
				Address: addr.Entry("cursor", text), Action: change.Create, After: item{text}, Wider: []string{text},
			}},
			Findings: []finding.Finding{
				{Severity: finding.Info, Message: text},
				{Severity: finding.Error, Address: addr.Entry("cursor", text), Message: text, Remedy: text},
			},
		})
		Printer{Out: &comment}.MarkdownFailure(text)
		return outsideCode(t, comment.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		// A longer text could be cut, and the comment would then rightly say so.
		text = "x" + text[:min(len(text), 150)]
		if got, want := render(t, text), render(t, "plain"); got != want {
			t.Fatalf("%q changed the page to\n%s\nfrom\n%s", text, got, want)
		}
	})
}
