package view

import (
	"strings"
	"testing"

	"mcpm/plan/change"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

func FuzzMarkdownKeepsTextFenced(f *testing.F) {
	f.Add("a\r````\n```\n![b](c) \x1b[0m")
	f.Fuzz(func(t *testing.T, text string) {
		const mark = "@mention"
		text += mark
		var report, failure strings.Builder
		Printer{Out: &report}.Markdown(change.Report{
			Findings: []finding.Finding{
				{Severity: finding.Error, Address: addr.Entry("cursor", text), Message: text, Remedy: text},
			},
		})
		Printer{Out: &failure}.MarkdownFailure(text)
		for _, page := range []string{report.String(), failure.String()} {
			parts := strings.Split(page, "```")
			if len(parts) != 3 || strings.Contains(parts[0]+parts[2], mark) || strings.ContainsAny(page, "\r\x1b") {
				t.Fatalf("the comment is %q, want one code block that holds all the text, and no control characters", page)
			}
		}
	})
}
