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

// FollowsFlow reports whether settings leave the flow rule on.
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

// Observe remembers the result of a call, given in the client's own JSON.
func (g Guard) Observe(command Command, result []byte) {
	if value, err := frame.Parse(result); err == nil {
		result = flow.TextOf(value, nil)
	}
	command.identify()
	g.Flow.Observe(command.Call, result)
}

// identify gives the call the same id before and after it runs.
func (c Command) identify() {
	c.Call.ID = fmt.Sprintf("%x", sha256.Sum256([]byte(c.Script)))
}

// checkFlow returns the flow rule's match for a command, if it has one.
func (g Guard) checkFlow(command Command, now time.Time) ([]gate.Match, *flow.Concern) {
	if command.Call == nil {
		return nil, nil
	}
	command.identify()
	concern := g.Flow.Check(command.Call, g.Settings.StrictFlow)
	if concern == nil {
		return nil, nil
	}
	match := gate.Match{Rule: rule.UntrustedFlow.ID, Action: flowAction(g.Settings, now), Summary: concern.Note()}
	return []gate.Match{match}, concern
}
