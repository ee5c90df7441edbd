package relay

import (
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/guard/restore"
	"mcpm/guard/supervisor"
	"mcpm/spec/guarding"
)

// maxContinuations limits how many approved calls are remembered while the server asks the client for more input.
const maxContinuations = 256

// paramKeys are the request parameters that the guard reads.
var paramKeys = [...]string{"name", "_meta", "requestState", "arguments", "inputResponses"}

// checkClientRequest notes what a client's request says about the client and about its subject, and then routes it. A
// request that answers one of the guard's questions resumes the message that was asked about.
func (s *session) checkClientRequest(msg *message) frame.Value {
	var members [len(paramKeys)]frame.Value
	unambiguous := msg.Params.Pick(paramKeys[:], members[:])
	name, meta, state := members[0], members[1], members[2]
	msg.ex.stateless = meta.Get(mcp.MetaRevision) != nil
	msg.ex.canElicit = msg.ex.stateless && canElicitForms(meta.Get(mcp.MetaCapabilities))
	if msg.Method == mcp.Initialize {
		s.clientCanElicit = canElicitForms(msg.Params.Get("capabilities"))
	}
	if s.catalogOf(msg.Method) != nil {
		if !unambiguous || name.Kind() != frame.String || len(name) > findings.MaxName {
			return s.refuse(msg,
				s.report.NewFinding(rule.FrameAmbiguous, "its name is missing or invalid, or "+keyInAnotherCase))
		}
		msg.Name = name.Text()
		msg.ex.Name = msg.Name
	}
	if msg.Method == mcp.ReadResource {
		msg.ex.restoreRequest = restore.ReadOnlyRequest(restore.ResourceRead(msg.Params.Get("uri")))
	}
	if strings.HasPrefix(msg.Method, mcp.TaskPrefix) {
		msg.ex.flowCall = s.flows.CallOf(msg.Params.Get("taskId").Text())
	}
	if strings.HasPrefix(state.Text(), guardIDPrefix) {
		return s.resumeWithAnswer(msg, state.Text())
	}
	return s.route(msg)
}

// canElicitForms reports whether a client's capabilities allow a form. A client that names no mode supports forms.
func canElicitForms(capabilities frame.Value) bool {
	modes := capabilities.Get("elicitation")
	return modes.Kind() == frame.Object && (modes.Get("form") != nil || modes.Get("url") == nil)
}

// catalogOf returns the catalog in which a method's name parameter is looked up, or nil.
func (s *session) catalogOf(method string) *definitions {
	switch method {
	case mcp.CallTool:
		return &s.tools
	case mcp.GetPrompt:
		return &s.prompts
	}
	return nil
}

// route passes a client's request on to its checks. A call first waits for the server to start, and for its list if
// the guard needs that.
func (s *session) route(msg *message) frame.Value {
	known := s.catalogOf(msg.Method)
	switch {
	case known == &s.tools && !s.Settings.AllowsTool(msg.Name):
		return s.refuse(msg, s.report.NewFinding(rule.ToolFiltered, "the stack does not allow the tool"))
	case !s.supervisor.IsRunning() && !supervisor.MayAnswer(msg.Method):
		return s.awaitServer(msg, s.route)
	case msg.Method == mcp.ReadResource:
		if address := msg.Params.Get("uri").Text(); s.Pins.NamesPage(address) {
			msg.ex.page = address
		} else if s.Pins.IsSkillFile(address) {
			msg.ex.skillFile = address
		} else {
			msg.attachFlow(s.flows.CheckResource(msg.Params.Get("uri")))
		}
		return s.decide(msg)
	case known == nil:
		return s.decide(msg)
	case known.listFetch != nil || s.checker().NeedsList(&known.Catalog, msg.Name):
		// A call also waits behind earlier calls, so that they stay in order.
		return s.awaitList(known, msg)
	}
	return s.admitCall(known, msg)
}

// admitCall decides whether a tool call or a prompt request reaches the server. A new check that should stop a
// call, or ask the user about it, adds its finding here.
func (s *session) admitCall(known *definitions, msg *message) frame.Value {
	msg.findings = append(msg.findings, known.Entries[msg.Name].Objections...)
	if known.Kind != pins.Tool {
		return s.decide(msg)
	}
	if s.Settings.AskTools.Match(msg.Name) {
		msg.findings = append(msg.findings,
			s.report.NewFinding(rule.ToolAsk, "the stack asks before each call of the tool"))
	}
	tool, arguments := known.Entries[msg.Name], msg.Params.Get("arguments")
	s.beginCallRecord(msg)
	msg.findings = append(msg.findings, s.accounts.Check(msg.ex.call, tool, arguments)...)
	msg.attachFlow(s.flows.CheckCall(msg.Name, tool.Labelled, arguments))
	if s.deliverApproved(msg) {
		return nil
	}
	s.restoreRedacted(msg)
	needsConsent := func(f findings.Finding) bool { return f.Action == guarding.Ask }
	if slices.ContainsFunc(msg.findings, needsConsent) && s.continuesApprovedCall(msg) {
		msg.findings = slices.DeleteFunc(msg.findings, needsConsent)
	}
	return s.decide(msg)
}

// onCallEnded is called when a tool call ends. reply is the message that the client receives, from the server or the
// guard, and is zero if the client cancelled the call.
func (s *session) onCallEnded(ex *exchange, reply frame.Message) {
	s.finishCallRecord(ex, reply)
	if ex.approvedCall != "" && reply.Result.Get("resultType").Is(inputRequired) {
		if len(s.continuations) == maxContinuations {
			clear(s.continuations)
		}
		s.continuations[findings.Digest(ex.approvedCall, reply.Result.Get("requestState").Text())] = true
	}
}

// continuesApprovedCall reports whether the message retries an approved call in order to answer the server's
// request for input. The user is not asked again for such a retry. It returns true once for each request state.
func (s *session) continuesApprovedCall(msg *message) bool {
	state := msg.Params.Get("requestState")
	if state == nil && msg.Params.Get("inputResponses") == nil {
		return false
	}
	call := callDigest(msg)
	key := findings.Digest(call, state.Text())
	if !s.continuations[key] {
		return false
	}
	delete(s.continuations, key)
	msg.ex.approvedCall = call
	return true
}

// callDigest identifies a tool call by its name and its arguments.
func callDigest(msg *message) string {
	return findings.Digest(msg.Name, msg.Params.Get("arguments").Canonical())
}

// beginCallRecord starts the ledger's row for a tool call.
func (s *session) beginCallRecord(msg *message) {
	msg.ex.call = s.accounts.Begin(msg.Subject, s.tools.Entries[msg.Name], msg.Params.Get("arguments"))
}

// finishCallRecord writes the ledger's row for an exchange, unless it is no tool call or has its row already.
func (s *session) finishCallRecord(ex *exchange, reply frame.Message) {
	if call := ex.call; call != nil {
		ex.call = nil
		s.accounts.Finish(call, reply, ex.sentAt, ex.refused)
	}
}
