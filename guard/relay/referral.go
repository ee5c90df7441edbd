package relay

import (
	"slices"

	"mcpm/guard/behaviour/judge"
	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

// maxReferred is the length of the longest message that a judge is given whole.
const maxReferred = 1 << 20

// borderline reports whether the judge has a say in a message. A notification
// is not held, since its place among the other messages is all that ties it to them.
func (s *session) borderline(p *passage) bool {
	return s.Judge != nil && p.ex != nil && slices.ContainsFunc(p.findings, finding.referable) &&
		withAction(p.findings, guarding.Block) == nil
}

func (f finding) referable() bool { return f.action == guarding.Warn && !f.fixed }

// refer sets a message aside until the judge has answered or failed, and then goes on with next.
func (s *session) refer(p *passage, next func(*passage) frame.Value) frame.Value {
	release := s.setAside(p)
	if release == nil {
		s.record(p.subject, s.finding(judgeFailed, "too much is waiting already"), false)
		return next(p)
	}
	about, from, raw, findings := p.subject, p.from.name, p.Raw, slices.Clone(p.findings)
	s.hearings.Go(func() {
		ruling, err := s.Judge.Hear(s.sitting, s.caseOf(about, from, raw, findings))
		s.locked(func() {
			release()
			if err != nil {
				s.record(about, s.finding(judgeFailed, s.shown(err.Error(), maxField)), false)
			} else {
				s.abide(p, ruling)
			}
			s.takeUp(p, next)
		})
	})
	return nil
}

// caseOf runs outside the lock.
func (s *session) caseOf(about subject, from string, raw frame.Value, findings []finding) judge.Case {
	c := judge.Case{
		Server: s.Name, From: from, Method: s.shown(about.method, maxName), Tool: s.shown(about.name, maxName),
	}
	for _, f := range findings {
		if f.referable() {
			c.Findings = append(c.Findings, judge.Finding{
				Rule: f.rule, Path: s.shown(f.path, maxField), Excerpt: s.shown(f.excerpt, maxShown),
			})
		}
	}
	if len(raw) <= maxReferred {
		c.Message = []byte(s.redactor().RedactJSON(raw))
	}
	return c
}

// abide gives the warnings the judge's action. Its reason goes only to the log, since the message may have dictated it.
func (s *session) abide(p *passage, ruling judge.Ruling) {
	for i, f := range p.findings {
		if !f.referable() {
			continue
		}
		p.findings[i].action, p.findings[i].ruling = ruling.Action, "the judge said "+string(ruling.Action)
		if ruling.Reason != "" {
			p.findings[i].ruling += ": " + s.shown(ruling.Reason, maxField)
		}
		if ruling.Action == guarding.Pass {
			s.record(p.subject, p.findings[i], false)
		}
	}
}
