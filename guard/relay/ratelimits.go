package relay

import (
	"fmt"
	"slices"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
)

// maxPolled limits the size of rateLimits.polled.
const maxPolled = 256

type rateLimits struct {
	elicitations, samplings window
	// polled holds the digests of the input requests that tasks have made. A task repeats them at every poll, and
	// each is counted only once.
	polled map[string]bool
}

// window holds the times of the requests that were allowed in the last minute.
type window []time.Time

func (w *window) allow(limit int, now time.Time) bool {
	*w = slices.DeleteFunc(*w, func(then time.Time) bool { return now.Sub(then) >= time.Minute })
	if len(*w) >= limit {
		return false
	}
	*w = append(*w, now)
	return true
}

// countInputRequest counts one request that a server makes of the client, and adds a finding if it exceeds the rate
// limit.
func (s *session) countInputRequest(msg *message, method string) (allowed bool) {
	recent, limit, floodRule := &s.rateLimits.elicitations, rule.MaxElicitations, rule.ElicitationFlood
	if method == mcp.Sample {
		recent, limit, floodRule = &s.rateLimits.samplings, rule.MaxSamplings, rule.SamplingFlood
	} else if method != mcp.Elicit {
		return true
	}
	if recent.allow(limit, time.Now()) {
		return true
	}
	if !slices.ContainsFunc(msg.findings, func(f finding) bool { return f.rule == floodRule.ID }) {
		msg.findings = append(msg.findings,
			s.finding(floodRule, fmt.Sprintf("the server has asked more than %d times in a minute", limit)))
	}
	return false
}

// countInputRequests counts each entry in the inputRequests of a result against the rate limits.
func (s *session) countInputRequests(msg *message, body, requests frame.Value) {
	if requests == nil || requests.Kind() == frame.Null {
		return
	}
	polling := msg.method == mcp.GetTask || msg.method == mcp.TaskChanged
	task := digest(body.Get("taskId").Text())
	unambiguous := requests.Kind() == frame.Object
	for key, request := range requests.Members() {
		var member [1]frame.Value
		unambiguous = unambiguous && request.Pick([]string{"method"}, member[:]) && !isLookAlikeMethod(member[0].Text())
		if !polling {
			s.countInputRequest(msg, member[0].Text())
		} else if requestDigest := digest(task, key.Text(), string(request)); !s.rateLimits.polled[requestDigest] &&
			s.countInputRequest(msg, member[0].Text()) {
			if len(s.rateLimits.polled)%maxPolled == 0 {
				s.rateLimits.polled = map[string]bool{}
			}
			s.rateLimits.polled[requestDigest] = true
		}
	}
	if !unambiguous {
		msg.findings = append(msg.findings, s.finding(rule.FrameAmbiguous, "its inputRequests are malformed or ambiguous"))
	}
}
