package relay

import (
	"slices"

	"mcpm/guard/frame"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// needsJudge reports whether a message has warnings for the judge to decide. A notification is never sent to the judge,
// because waiting would move it out of order, and a notification has no id that relates it to other messages.
func (s *session) needsJudge(msg *message) bool {
	return s.Judge != nil && msg.ex != nil && slices.ContainsFunc(msg.findings, findings.Finding.IsForJudge) &&
		findings.WithAction(msg.findings, guarding.Block) == nil
}

// askJudge sets a message aside until the judge has answered or failed, and then continues with next.
func (s *session) askJudge(msg *message, next func(*message) frame.Value) frame.Value {
	release := s.setAside(msg)
	if release == nil {
		s.report.Log(msg.Subject, s.report.NewFinding(rule.JudgeFailed, "too many messages are waiting already"))
		return next(msg)
	}
	about, program, judgeCase := msg.Subject, s.Judge, s.report.JudgeCase(msg.described(), msg.findings)
	s.judgeRuns.Go(func() {
		ruling, err := program.Decide(s.judgeCtx, judgeCase)
		s.locked(func() {
			release()
			if err != nil {
				s.report.Log(about, s.report.NewFinding(rule.JudgeFailed, s.report.Sanitize(err.Error(), findings.MaxField)))
			} else {
				s.report.ApplyRuling(about, msg.findings, ruling)
			}
			s.resume(msg, next)
		})
	})
	return nil
}
