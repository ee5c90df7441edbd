package findings

import (
	"mcpm/guard/behaviour/judge"
	"mcpm/spec/guarding"
)

// maxJudgedSize is the size of the largest message that is passed to the judge. For a larger one, the judge gets only
// the findings.
const maxJudgedSize = 1 << 20

// IsForJudge reports whether the finding is a warning that a judge may change.
func (f Finding) IsForJudge() bool { return f.Action == guarding.Warn && !f.Fixed }

// JudgeCase builds the judge's input.
func (r *Reporter) JudgeCase(msg Message, findings []Finding) judge.Case {
	c := judge.Case{
		Server: r.Config.Name, From: msg.sender(), Method: r.Sanitize(msg.Request, MaxName),
		Tool: r.Sanitize(msg.Name, MaxName),
	}
	for _, f := range findings {
		if f.IsForJudge() {
			c.Findings = append(c.Findings, judge.Finding{
				Rule: f.Rule, Path: r.Sanitize(f.Path, MaxField), Excerpt: r.Sanitize(f.Excerpt, MaxShown),
			})
		}
	}
	if len(msg.Raw) <= maxJudgedSize {
		c.Message = []byte(r.Redactor().RedactJSON(msg.Raw))
	}
	return c
}

// ApplyRuling replaces the action of each warning with the judge's action. The judge's reason is only logged, because a
// hostile message may have dictated it.
func (r *Reporter) ApplyRuling(about Subject, findings []Finding, ruling judge.Ruling) {
	for i, f := range findings {
		if !f.IsForJudge() {
			continue
		}
		findings[i].Action, findings[i].Ruling = ruling.Action, "the judge said "+string(ruling.Action)
		if ruling.Reason != "" {
			findings[i].Ruling += ": " + r.Sanitize(ruling.Reason, MaxField)
		}
		if ruling.Action == guarding.Pass {
			r.Log(about, findings[i])
		}
	}
}
