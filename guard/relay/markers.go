package relay

import (
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/mcp"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// beginRedaction starts tracking the values that are redacted from a server's message.
func (s *session) beginRedaction(p *transit) *restore.Hiding {
	if !p.isReply() {
		return s.redactions.Hide(restore.Request{}, false)
	}
	return s.redactions.Hide(p.ex.restoring, p.Error != nil || isError(p.Result))
}

// restoreRedacted replaces the redaction markers in a call with their values, or adds a finding if a marker is used
// where its value may not go. The rules, the judge, the user and the ledger all see the call as the client sent it.
func (s *session) restoreRedacted(p *transit) {
	tool := s.tools.entries[p.name]
	call := restore.Call{Tool: p.name, Parameters: tool.parameters, Arguments: p.Params.Get("arguments")}
	if tool.effect == tools.ReadOnly {
		p.ex.restoring = restore.Reading(call)
		return
	}
	outcome := s.redactions.Restore(call)
	p.ex.restoring, p.restored = outcome.Request, outcome.Arguments
	if outcome.Refusal != "" {
		found := s.finding(redactionMarker, outcome.Refusal)
		found.path, found.remedy = "params.arguments", restore.Remedy
		p.findings = append(p.findings, found)
	}
}

// blockRedactedWrites turns the redaction of a writing call's arguments into a block, because the server would
// store the marker in place of the value.
func (s *session) blockRedactedWrites(p *transit) {
	if p.from != s.client || p.Method != mcp.CallTool {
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
