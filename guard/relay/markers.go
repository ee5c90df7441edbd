package relay

import (
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// hide begins the redaction of a server's message.
func (s *session) hide(p *passage) *restore.Hiding {
	if !p.isReply() {
		return s.hidden.Hide(restore.Request{}, false)
	}
	return s.hidden.Hide(p.ex.restoring, p.Error != nil || isError(p.Result))
}

// restore prepares the values that go back into a call, or finds that it carries a marker elsewhere.
// The rules, the judge, the user and the ledger all see the call as the client sent it.
func (s *session) restore(p *passage) {
	tool := s.tools.entries[p.name]
	call := restore.Call{Tool: p.name, Parameters: tool.parameters, Arguments: p.Params.Get("arguments")}
	if tool.effect == tools.ReadOnly {
		p.ex.restoring = restore.Reading(call)
		return
	}
	outcome := s.hidden.Restore(call)
	p.ex.restoring, p.restored = outcome.Request, outcome.Arguments
	if outcome.Refusal != "" {
		found := s.finding(redactionMarker, outcome.Refusal)
		found.path, found.remedy = "params.arguments", restore.Remedy
		p.findings = append(p.findings, found)
	}
}

// keepMarkersOut refuses a write where a stack has asked to redact arguments, since the marker would be stored.
func (s *session) keepMarkersOut(p *passage) {
	if p.from != s.client || p.Method != callTool {
		return
	}
	for i := range p.findings {
		f := &p.findings[i]
		if f.action == guarding.Redact && (p.restored != nil || restore.Writes(p.name)) {
			f.action, f.note = guarding.Block, "redacting it would write a marker in the place of the value"
			f.remedy = "Leave the value out, and ask the user to put it in."
		}
	}
}
