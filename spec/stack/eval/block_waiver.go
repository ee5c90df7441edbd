package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

var waiverBlock = blockKind{
	name:       "waiver",
	attributes: []string{"reason", "servers", "skills", "until"},
	naming:     repeatable,
	decode:     (*evaluator).decodeWaiver,
}

func (e *evaluator) decodeWaiver(block *hclsyntax.Block) {
	attrs := block.Body.Attributes
	waiver := stack.Waiver{Rule: finding.Rule(block.Labels[0]), Servers: []string{}}
	// A waiver with neither list covers every server and every skill.
	if attrs["servers"] != nil || attrs["skills"] == nil {
		waiver.Servers = e.blockList(attrs["servers"], "server", e.names("server"))
	}
	if attrs["skills"] != nil || attrs["servers"] == nil {
		waiver.Skills = e.blockList(attrs["skills"], "skill", e.names("skill"))
	}
	e.checkWaivable(block.LabelRanges[0], waiver.Rule)
	if attrs["reason"] == nil || attrs["until"] == nil {
		e.Fail(block.DefRange(), "A waiver needs a reason and an end date",
			`Give it reason = "WHY" and until = "YYYY-MM-DD".`)
	}
	if reason, ok := e.String(attrs["reason"]); ok {
		waiver.Reason = strings.TrimSpace(reason)
		if waiver.Reason == "" {
			e.Fail(attrs["reason"].Expr.Range(), "The reason is empty",
				"Say why the risk is acceptable, for whoever reviews it.")
		}
	}
	waiver.Until = e.Date(attrs["until"])
	e.stack.Waivers = append(e.stack.Waivers, waiver)
}

func (e *evaluator) checkWaivable(rng hcl.Range, rule finding.Rule) {
	switch {
	case slices.Contains(finding.Unwaivable, rule):
		e.Fail(rng, fmt.Sprintf("%s cannot be waived", rule),
			"Remove the waiver, and pin another version or remove the server.")
	case !slices.Contains(finding.Waivable, rule):
		var ruleIDs []string
		for _, waivable := range finding.Waivable {
			ruleIDs = append(ruleIDs, string(waivable))
		}
		e.Fail(rng, fmt.Sprintf("Unknown rule %q", rule), diag.OneOf(string(rule), ruleIDs))
	}
}
