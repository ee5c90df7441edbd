package relay

import (
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// The keys of _meta that stand for the handshake in the stateless revision.
const (
	metaVersion      = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	metaClient       = "io.modelcontextprotocol/clientInfo"
)

// maxContinuations bounds the approved calls that a server has interrupted with a question of its own.
const maxContinuations = 256

// paramKeys are the parameters of a request that the guard acts on.
var paramKeys = [...]string{"name", "_meta", "requestState", "arguments", "inputResponses"}

func (s *session) judgeClientRequest(p *passage) frame.Value {
	var members [len(paramKeys)]frame.Value
	plain := p.Params.Pick(paramKeys[:], members[:])
	name, meta, state := members[0], members[1], members[2]
	p.ex.stateless = meta.Get(metaVersion) != nil
	p.ex.elicits = p.ex.stateless && elicitsForms(meta.Get(metaCapabilities))
	if p.Method == initialize {
		s.clientElicits = elicitsForms(p.Params.Get("capabilities"))
	}
	if s.catalogOf(p.Method) != nil {
		if !plain || name.Kind() != frame.String || len(name) > maxName {
			return s.refuse(p, s.finding(frameAmbiguous, "it has no plain name, or "+keyInAnotherCase))
		}
		p.name = name.Text()
		p.ex.name = p.name
	}
	if p.Method == readResource {
		p.ex.restoring = restore.Reading(restore.ResourceRead(p.Params.Get("uri")))
	}
	if strings.HasPrefix(state.Text(), ownPrefix) {
		return s.redeem(p, state.Text())
	}
	return s.route(p)
}

func elicitsForms(capabilities frame.Value) bool {
	modes := capabilities.Get("elicitation")
	return modes.Kind() == frame.Object && (modes.Get("form") != nil || modes.Get("url") == nil)
}

func (s *session) catalogOf(method string) *catalog {
	switch method {
	case callTool:
		return &s.tools
	case getPrompt:
		return &s.prompts
	}
	return nil
}

func (s *session) route(p *passage) frame.Value {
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

// admitCall is where a call of a tool, or a request for a prompt, is let in or not. What is
// to stop it, or to need the user's consent, adds a finding here.
func (s *session) admitCall(c *catalog, p *passage) frame.Value {
	p.findings = append(p.findings, c.entries[p.name].objections...)
	if c.kind != pins.Tool {
		return s.decide(p)
	}
	if s.Settings.AskTools.Match(p.name) {
		p.findings = append(p.findings, s.finding(toolAsk, "the stack asks before each call of the tool"))
	}
	p.findings = append(p.findings, s.conduct(p)...)
	s.restore(p)
	asks := func(f finding) bool { return f.action == guarding.Ask }
	if slices.ContainsFunc(p.findings, asks) && s.continuesCall(p) {
		p.findings = slices.DeleteFunc(p.findings, asks)
	}
	return s.decide(p)
}

// callEnded is where the outcome of a tool's call is known. The reply is what the
// client is given, by the server or by the guard; it is empty if the client has given up.
func (s *session) callEnded(ex *exchange, reply frame.Message) {
	s.settle(ex, reply)
	if ex.consented != "" && reply.Result.Get("resultType").Is(inputRequired) {
		if len(s.continuations) == maxContinuations {
			clear(s.continuations)
		}
		s.continuations[digest(ex.consented, reply.Result.Get("requestState").Text())] = true
	}
}

// continuesCall is true, once, for the retry that answers a server's question about a call that the user has approved.
func (s *session) continuesCall(p *passage) bool {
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

func callDigest(p *passage) string { return digest(p.name, canonical(p.Params.Get("arguments"))) }
