package view

import (
	"fmt"
	"strings"

	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/policy"
)

var definitionSigns = map[pins.Sign]span{
	pins.Added: added, pins.Removed: removed, pins.Reworded: changed, pins.Kept: unchanged,
}

func (p Printer) tools(diff *change.ToolsDiff) {
	if diff != nil {
		p.detail(unchanged, "tools", fmt.Sprintf("%d, about %s", diff.Total, Count(diff.Tokens, "token")))
		p.definitions(diff.Changes)
	}
}

// definitions prints changed definitions. Every line of a server's text is indented and marked, so that it cannot
// be mistaken for mcpm's own output.
func (p Printer) definitions(differences []pins.Difference) {
	for _, difference := range differences {
		heading := []span{{plain, "  "}, definitionSigns[difference.Sign], {bold, " " + difference.String()}}
		if difference.Varies {
			heading = append(heading, span{faint, "  differs between machines; pinned on each at first use"})
		}
		p.line(heading...)
		for i, line := range difference.Lines {
			// The field's path is shortened, so "inputSchema.properties.path.description" is shown as "input.path".
			field := span{
				faint, strings.TrimSuffix(strings.Replace(line.Field, "inputSchema.properties.", "input.", 1), ".description"),
			}
			if field.text != "" {
				field.text += ": "
			}
			for text := range strings.SplitSeq(line.Text, "\n") {
				if strings.TrimSpace(text) != "" {
					p.line(span{plain, "    "}, definitionSigns[line.Sign], span{plain, " "}, field,
						span{plain, strings.TrimLeft(text, " \t")})
				}
			}
			previous := difference.Lines[max(i-1, 0)]
			if runs := changedWords(previous, line); len(runs) > 0 {
				p.line(span{plain, "    "}, changed, span{faint, " in words: "}, span{plain, strings.Join(runs, "; ")})
			}
		}
	}
}

// ContextSizes prints how many tools and tokens each client's model is given.
func (p Printer) ContextSizes(sizes []policy.ContextSize) {
	for _, size := range sizes {
		text := fmt.Sprintf("client.%s is given %s, about %s", size.Client, Count(size.Tools, "tool"),
			Count(size.Tokens, "token"))
		if len(size.Uncounted) > 0 {
			text += ", not counting " + strings.Join(size.Uncounted, ", ")
		}
		p.line(span{faint, text + "."})
	}
	if len(sizes) > 0 {
		p.line()
	}
}

// CapturedTools prints the tools that were captured during an apply, after the user had seen the plan.
func (p Printer) CapturedTools(report change.Report) {
	if len(report.Changes) > 0 {
		p.line()
		p.line(span{bold, "This is what the servers tell a model:"})
		p.line()
		p.Changes(report.Changes)
		p.ContextSizes(report.Tools)
	}
	p.Findings(report.Findings)
}
