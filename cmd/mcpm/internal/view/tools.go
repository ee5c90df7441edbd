package view

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/pins"
	"mcpm/plan"
	"mcpm/plan/policy"
	"mcpm/spec/lock"
)

var definitionSigns = map[pins.Sign]span{
	pins.Added: added, pins.Removed: removed, pins.Reworded: changed, pins.Kept: unchanged,
}

func (v *view) addCapture(capture lock.Capture) {
	v.add("sign-in", capture.Issuer)
	switch {
	case capture.Digest == "" && capture.State != "":
		v.add("tools", "not captured: "+capture.Reason)
	case capture.Digest != "":
		v.addDigest(lock.ToolsName, capture.Digest)
	}
}

// dropCapture keeps a capture that is about to be made again from being shown as lost.
func (v *view) dropCapture() {
	v.attributes = slices.DeleteFunc(v.attributes, func(a attribute) bool {
		return a.label == "sign-in" || strings.HasPrefix(a.label, "tools")
	})
}

func (p Printer) tools(diff *plan.ToolsDiff) {
	if diff != nil {
		p.detail(unchanged, "tools", fmt.Sprintf("%d, about %s", diff.Total, count(diff.Tokens, "token")))
		p.definitions(diff.Changes)
	}
}

// definitions marks every line of a server's text, so that none can pass for mcpm's own.
func (p Printer) definitions(differences []pins.Difference) {
	for _, difference := range differences {
		heading := []span{{plain, "  "}, definitionSigns[difference.Sign], {bold, " " + difference.String()}}
		if difference.Varies {
			heading = append(heading, span{faint, "  differs between machines; pinned on each at first use"})
		}
		p.line(heading...)
		for i, line := range difference.Lines {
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
			if runs := changedWords(difference.Lines[max(i, 1)-1], line); len(runs) > 0 {
				p.line(span{plain, "    "}, changed, span{faint, " in words: "}, span{plain, strings.Join(runs, "; ")})
			}
		}
	}
}

// Loads prints how much each client's model is given to read.
func (p Printer) Loads(loads []policy.ContextSize) {
	for _, load := range loads {
		text := fmt.Sprintf("client.%s is given %s, about %s", load.Client, count(load.Tools, "tool"),
			count(load.Tokens, "token"))
		if len(load.Uncounted) > 0 {
			text += ", not counting " + strings.Join(load.Uncounted, ", ")
		}
		p.line(span{faint, text + "."})
	}
	if len(loads) > 0 {
		p.line()
	}
}

// News prints what servers have said since their plan was shown.
func (p Printer) News(news plan.Report) {
	if len(news.Changes) > 0 {
		p.line()
		p.line(span{bold, "This is what the servers tell a model:"})
		p.line()
		p.Changes(news.Changes)
		p.Loads(news.Tools)
	}
	p.Findings(news.Findings)
}
