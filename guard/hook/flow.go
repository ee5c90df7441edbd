package hook

import (
	"crypto/sha256"
	"fmt"
	"time"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/gate"
	"mcpm/guard/frame"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// FollowsFlow reports whether settings leave the flow rule on. That rule asks before private data leaves a session that
// has read untrusted text.
func FollowsFlow(settings guarding.Settings, now time.Time) bool {
	return flowAction(settings, now) != guarding.Pass
}

func flowAction(settings guarding.Settings, now time.Time) guarding.Action {
	return settings.ActionFor(rule.UntrustedFlow.ID, rule.UntrustedFlow.Action, now)
}

// CheckRequest logs the flow rule's finding for a fetch or a search, and returns nil if there is no objection.
func (g Guard) CheckRequest(request Command, now time.Time) *Objection {
	return g.decide(request, "request", nil, now)
}

// Observe tells the flow rule what a call has returned. result is in the client's own JSON, or is plain text.
func (g Guard) Observe(command Command, result []byte) {
	if value, err := frame.Parse(result); err == nil {
		result = flow.TextOf(value, nil)
	}
	command.setCallID()
	g.Flow.Observe(command.Call, result)
}

// setCallID derives the call's id from its script, so that the hooks before and after the call agree on it.
func (c Command) setCallID() {
	c.Call.ID = fmt.Sprintf("%x", sha256.Sum256([]byte(c.Script)))
}

// checkFlow returns the flow rule's match for a command, if it has one.
func (g Guard) checkFlow(command Command, now time.Time) ([]gate.Match, *flow.Concern) {
	if command.Call == nil {
		return nil, nil
	}
	command.setCallID()
	concern := g.Flow.Check(command.Call, g.Settings.StrictFlow)
	if concern == nil {
		return nil, nil
	}
	match := gate.Match{Rule: rule.UntrustedFlow.ID, Action: flowAction(g.Settings, now), Summary: concern.Note()}
	return []gate.Match{match}, concern
}
