package relay

import (
	"slices"

	"mcpm/guard/behaviour/judge"
	"mcpm/guard/frame"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// maxJudgedSize is the size of the largest message that is passed to the judge. For a larger one, the judge gets only
// the findings.
const maxJudgedSize = 1 << 20

// needsJudge reports whether a message has warnings for the judge to decide. A notification is never sent to the judge,
// because waiting would move it out of order, and a notification has no id that relates it to other messages.
func (s *session) needsJudge(msg *message) bool {
	return s.Judge != nil && msg.ex != nil && slices.ContainsFunc(msg.findings, finding.isForJudge) &&
		withAction(msg.findings, guarding.Block) == nil
}

func (f finding) isForJudge() bool { return f.action == guarding.Warn && !f.fixed }

// askJudge sets a message aside until the judge has answered or failed, and then continues with next.
func (s *session) askJudge(msg *message, next func(*message) frame.Value) frame.Value {
	release := s.setAside(msg)
	if release == nil {
		s.logEvent(msg.subject, s.finding(rule.JudgeFailed, "too many messages are waiting already"), false)
		return next(msg)
	}
	about, program, judged := msg.subject, s.Judge, s.buildCase(msg)
	s.judgeRuns.Go(func() {
		ruling, err := program.Decide(s.judgeCtx, judged)
		s.locked(func() {
			release()
			if err != nil {
				s.logEvent(about, s.finding(rule.JudgeFailed, s.sanitize(err.Error(), maxEventField)), false)
			} else {
				s.applyRuling(msg, ruling)
			}
			s.resume(msg, next)
		})
	})
	return nil
}

// buildCase builds the judge's input.
func (s *session) buildCase(msg *message) judge.Case {
	c := judge.Case{
		Server: s.Name, From: msg.from.name, Method: s.sanitize(msg.method, maxName), Tool: s.sanitize(msg.name, maxName),
	}
	for _, f := range msg.findings {
		if f.isForJudge() {
			c.Findings = append(c.Findings, judge.Finding{
				Rule: f.rule, Path: s.sanitize(f.path, maxEventField), Excerpt: s.sanitize(f.excerpt, maxShownBytes),
			})
		}
	}
	if len(msg.Raw) <= maxJudgedSize {
		c.Message = []byte(s.redactor().RedactJSON(msg.Raw))
	}
	return c
}

// applyRuling replaces the action of each warning with the judge's action. The judge's reason is only logged, because a
// hostile message may have dictated it.
func (s *session) applyRuling(msg *message, ruling judge.Ruling) {
	for i, f := range msg.findings {
		if !f.isForJudge() {
			continue
		}
		msg.findings[i].action, msg.findings[i].ruling = ruling.Action, "the judge said "+string(ruling.Action)
		if ruling.Reason != "" {
			msg.findings[i].ruling += ": " + s.sanitize(ruling.Reason, maxEventField)
		}
		if ruling.Action == guarding.Pass {
			s.logEvent(msg.subject, msg.findings[i], false)
		}
	}
}
