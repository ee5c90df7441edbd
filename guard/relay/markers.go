package relay

import (
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// beginRedaction starts tracking the values that are redacted from a server's message.
func (s *session) beginRedaction(msg *message) *restore.Redaction {
	if !msg.isReply() {
		const failed = false
		return s.redactions.BeginRedaction(restore.Request{}, failed)
	}
	return s.redactions.BeginRedaction(msg.ex.restoreRequest, msg.Error != nil || mcp.IsError(msg.Result))
}

// restoreRedacted replaces the redaction markers in a call with their values, or adds a finding if a marker is used
// where its value may not go. The rules, the judge, the user and the ledger all see the call as the client sent it.
func (s *session) restoreRedacted(msg *message) {
	tool := s.tools.Entries[msg.Name]
	call := restore.Call{Tool: msg.Name, Parameters: tool.Parameters, Arguments: msg.Params.Get("arguments")}
	if tool.Effect == tools.ReadOnly {
		msg.ex.restoreRequest = restore.ReadOnlyRequest(call)
		return
	}
	outcome := s.redactions.Restore(call)
	msg.ex.restoreRequest, msg.restored = outcome.Request, outcome.Arguments
	if outcome.Refusal != "" {
		found := s.report.NewFinding(rule.RedactionMarker, outcome.Refusal)
		found.Path, found.Remedy = "params.arguments", restore.Remedy
		msg.findings = append(msg.findings, found)
	}
}

// blockRedactedWrites turns the redaction of a writing call's arguments into a block, because the server would
// store the marker in place of the value.
func (s *session) blockRedactedWrites(msg *message) {
	if msg.from != s.client || msg.Method != mcp.CallTool {
		return
	}
	for i := range msg.findings {
		f := &msg.findings[i]
		if f.Action == guarding.Redact && (msg.restored != nil || restore.Writes(msg.Name)) {
			f.Action, f.Note = guarding.Block, "redacting it would write a marker in the place of the value"
			f.Remedy = "Leave the value out, and ask the user to put it in."
		}
	}
}
