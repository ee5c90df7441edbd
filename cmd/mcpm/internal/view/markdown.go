package view

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/change"
	"mcpm/spec/finding"
)

const (
	// maxCodeSize limits the total size of the table and the code blocks. The rest of a GitHub comment's 65,536
	// characters is left for the other text.
	maxCodeSize   = 60_000
	maxLineLength = 2_000
	// commentMarker starts every comment, so that a workflow can find and update its earlier comment.
	commentMarker = "<!-- mcpm plan -->"
)

// Markdown prints a plan as one pull request comment: a table, the errors, and then the detail in folded sections.
// All text from a stack or a server is marked as code, so that it cannot become a link, an image or a mention. If the
// plan is too long, the least risky parts are dropped first.
func (p Printer) Markdown(report change.Report) {
	var errorItems, noteItems, changes [][]string
	for _, found := range slices.Backward(report.Findings) {
		// The first line that Findings prints is blank.
		lines := p.linesOf(func(out Printer) { out.Findings([]finding.Finding{found}) })[1:]
		if found.Severity == finding.Error {
			errorItems = append(errorItems, append(lines, ""))
		} else {
			noteItems = append(noteItems, append(lines, ""))
		}
	}
	for _, c := range report.Changes {
		changes = append(changes, asDiff(p.linesOf(func(out Printer) { out.changesInFull([]change.Change{c}) })))
	}
	verdict := "no changes"
	if len(report.Changes) > 0 {
		verdict = strings.TrimSuffix(formatTotals(report, "to create", "to update", "to delete", "to adopt"), ".")
	}
	if len(errorItems) > 0 {
		verdict = fmt.Sprintf("refused, with %s (%s)", Count(len(errorItems), "error"), verdict)
	}
	table := summaryTable(report.Changes)
	// Errors, notes and tool counts each get a limited share of the space, and the changes get the rest.
	space := codeSpace{remaining: maxCodeSize - len(table)}
	errors := space.block(errorItems, "", space.remaining/4)
	notes := space.block(noteItems, "", space.remaining/6)
	var sizes string
	if len(report.Changes) > 0 && len(report.Tools) > 0 {
		sizeLines := p.linesOf(func(out Printer) { out.ContextSizes(report.Tools) })
		sizes = space.block([][]string{sizeLines}, "", space.remaining/20)
	}
	detail := space.block(changes, "diff", space.remaining) + sizes
	fmt.Fprint(p.Out, commentMarker, "\n### mcpm plan: ", verdict, "\n", table, errors, space.warning(),
		folded(Count(len(changes), "change")+" in full", detail),
		folded(fmt.Sprintf("Warnings and notes (%d)", len(noteItems)), notes))
}

// folded returns a section that the reader can open, or "" if it would be empty.
func folded(title, content string) string {
	if content == "" {
		return ""
	}
	return fmt.Sprintf("\n<details>\n<summary>%s</summary>\n%s\n</details>\n", title, content)
}

// MarkdownFailure prints the comment for a plan that failed, which replaces the outdated comment of an earlier
// plan.
func (p Printer) MarkdownFailure(message string) {
	space := codeSpace{remaining: maxCodeSize}
	block := space.block([][]string{p.linesOf(func(out Printer) { out.Error(message) })}, "", space.remaining)
	fmt.Fprint(p.Out, commentMarker, "\n### mcpm plan: failed\n", block, space.warning())
}

// linesOf returns the lines that draw prints, without colour.
func (p Printer) linesOf(draw func(Printer)) []string {
	var text strings.Builder
	p.Out, p.Color = &text, false
	draw(p)
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

// asDiff moves each line's sign (such as + or -) to the first column, so that diff highlighting colours the line.
// The signs ~ and > become !, which diff syntax uses for a changed line.
func asDiff(lines []string) []string {
	for i, line := range lines {
		text := strings.TrimLeft(line, " ")
		indent := len(line) - len(text)
		// Signs appear only in the first five columns, and a server's text always starts further right.
		if indent <= 4 && len(text) > 1 && text[1] == ' ' && strings.ContainsRune("+-~!>", rune(text[0])) {
			lines[i] = strings.NewReplacer("~", "!", ">", "!").Replace(text[:1]) + line[:indent] + text[1:]
		}
	}
	return lines
}

// codeSpace counts the bytes that are left for a comment's code blocks, and the lines that did not fit.
type codeSpace struct{ remaining, omitted int }

// block returns a fenced block with as many lines of the items as fit in size bytes. Space is reserved for later
// items, so that one long item cannot push the others out.
func (s *codeSpace) block(items [][]string, language string, size int) string {
	var body strings.Builder
	reserved := 0
	for _, item := range items {
		reserved += min(len(strings.Join(item, "\n")), size/len(items))
	}
	for _, item := range items {
		reserved -= min(len(strings.Join(item, "\n")), size/len(items))
		// An item may use what the later ones do not need, and always gets a twentieth of the size if that much is left.
		limit := max(size-reserved, min(size, body.Len()+size/20))
		for i, line := range item {
			if len(line) > maxLineLength {
				line = strings.ToValidUTF8(line[:maxLineLength], "") + "…"
				s.omitted++
			}
			if body.Len()+len(line) >= limit {
				s.omitted += len(item) - i
				break
			}
			// Replace triple backticks, so that no line can close the fence.
			body.WriteString(strings.ReplaceAll(line, "```", "'''") + "\n")
		}
	}
	s.remaining -= body.Len()
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprintf("\n```%s\n%s\n```\n", language, strings.TrimRight(body.String(), "\n"))
}

// warning says how many lines did not fit, if any. It belongs outside the folded sections.
func (s *codeSpace) warning() string {
	if s.omitted == 0 {
		return ""
	}
	return fmt.Sprintf("\n**%s cut or left out.** Read the whole plan in the job's log before you approve.\n",
		Count(s.omitted, "line"))
}
