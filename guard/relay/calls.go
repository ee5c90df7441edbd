package relay

import (
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// maxContinuations limits how many approved calls are remembered while the server asks the client for more input.
const maxContinuations = 256

// paramKeys are the request parameters that the guard reads.
var paramKeys = [...]string{"name", "_meta", "requestState", "arguments", "inputResponses"}

func (s *session) checkClientRequest(p *transit) frame.Value {
	var members [len(paramKeys)]frame.Value
	unambiguous := p.Params.Pick(paramKeys[:], members[:])
	name, meta, state := members[0], members[1], members[2]
	p.ex.stateless = meta.Get(mcp.MetaRevision) != nil
	p.ex.canElicit = p.ex.stateless && canElicitForms(meta.Get(mcp.MetaCapabilities))
	if p.Method == mcp.Initialize {
		s.clientCanElicit = canElicitForms(p.Params.Get("capabilities"))
	}
	if s.catalogOf(p.Method) != nil {
		if !unambiguous || name.Kind() != frame.String || len(name) > maxName {
			return s.refuse(p, s.finding(frameAmbiguous, "it has no plain name, or "+keyInAnotherCase))
		}
		p.name = name.Text()
		p.ex.name = p.name
	}
	if p.Method == mcp.ReadResource {
		p.ex.restoring = restore.Reading(restore.ResourceRead(p.Params.Get("uri")))
	}
	if strings.HasPrefix(state.Text(), ownPrefix) {
		return s.resumeWithAnswer(p, state.Text())
	}
	return s.route(p)
}

func canElicitForms(capabilities frame.Value) bool {
	modes := capabilities.Get("elicitation")
	return modes.Kind() == frame.Object && (modes.Get("form") != nil || modes.Get("url") == nil)
}

func (s *session) catalogOf(method string) *catalog {
	switch method {
	case mcp.CallTool:
		return &s.tools
	case mcp.GetPrompt:
		return &s.prompts
	}
	return nil
}

func (s *session) route(p *transit) frame.Value {
	c := s.catalogOf(p.Method)
	switch {
	case c == nil:
		return s.decide(p)
	case c.kind == pins.Tool && !s.Settings.Offers(p.name):
		return s.refuse(p, s.finding(toolFiltered, "the stack does not allow the tool"))
	case s.needsListing(c, p.name):
		return s.awaitListing(c, p)
	}
	return s.admitCall(c, p)
}

// admitCall decides whether a tool call or a prompt request reaches the server. A new check that should stop a
// call, or ask the user about it, adds its finding here.
func (s *session) admitCall(c *catalog, p *transit) frame.Value {
	p.findings = append(p.findings, c.entries[p.name].objections...)
	if c.kind != pins.Tool {
		return s.decide(p)
	}
	if s.Settings.AskTools.Match(p.name) {
		p.findings = append(p.findings, s.finding(toolAsk, "the stack asks before each call of the tool"))
	}
	p.findings = append(p.findings, s.checkCall(p)...)
	s.restoreRedacted(p)
	asks := func(f finding) bool { return f.action == guarding.Ask }
	if slices.ContainsFunc(p.findings, asks) && s.continuesApprovedCall(p) {
		p.findings = slices.DeleteFunc(p.findings, asks)
	}
	return s.decide(p)
}

// onCallEnded is called when a tool call ends. The reply is what the client receives, from the server or the guard,
// and is zero if the client cancelled the call.
func (s *session) onCallEnded(ex *exchange, reply frame.Message) {
	s.finishCallRecord(ex, reply)
	if ex.consented != "" && reply.Result.Get("resultType").Is(inputRequired) {
		if len(s.continuations) == maxContinuations {
			clear(s.continuations)
		}
		s.continuations[digest(ex.consented, reply.Result.Get("requestState").Text())] = true
	}
}

// continuesApprovedCall reports whether the message retries an approved call in order to answer the server's
// request for input. The user is not asked again for such a retry. It returns true once for each request state.
func (s *session) continuesApprovedCall(p *transit) bool {
	state := p.Params.Get("requestState")
	if state == nil && p.Params.Get("inputResponses") == nil {
		return false
	}
	call := callDigest(p)
	key := digest(call, state.Text())
	if !s.continuations[key] {
		return false
	}
	delete(s.continuations, key)
	p.ex.consented = call
	return true
}

func callDigest(p *transit) string { return digest(p.name, canonicalJSON(p.Params.Get("arguments"))) }
