package relay

import (
	"slices"

	"mcpm/guard/behaviour/judge"
	"mcpm/guard/frame"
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
		s.logEvent(msg.subject, s.finding(judgeFailed, "too many messages are waiting already"), false)
		return next(msg)
	}
	about, from, raw, findings := msg.subject, msg.from.name, msg.Raw, slices.Clone(msg.findings)
	s.judgeRuns.Go(func() {
		ruling, err := s.Judge.Decide(s.judgeCtx, s.buildCase(about, from, raw, findings))
		s.locked(func() {
			release()
			if err != nil {
				s.logEvent(about, s.finding(judgeFailed, s.sanitize(err.Error(), maxEventField)), false)
			} else {
				s.applyRuling(msg, ruling)
			}
			s.resume(msg, next)
		})
	})
	return nil
}

// buildCase builds the judge's input. It is called without the session's mutex.
func (s *session) buildCase(about subject, from string, raw frame.Value, findings []finding) judge.Case {
	c := judge.Case{
		Server: s.Name, From: from, Method: s.sanitize(about.method, maxName), Tool: s.sanitize(about.name, maxName),
	}
	for _, f := range findings {
		if f.isForJudge() {
			c.Findings = append(c.Findings, judge.Finding{
				Rule: f.rule, Path: s.sanitize(f.path, maxEventField), Excerpt: s.sanitize(f.excerpt, maxShownBytes),
			})
		}
	}
	if len(raw) <= maxJudgedSize {
		c.Message = []byte(s.redactor().RedactJSON(raw))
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
