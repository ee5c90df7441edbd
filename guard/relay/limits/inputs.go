// Package limits holds a relay's limits on what a peer may request: how often a server may ask for input, and which
// spellings of a method are refused.
package limits

import (
	"fmt"
	"slices"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
)

// maxPolled limits the size of Inputs.polled.
const maxPolled = 256

// Inputs counts the requests for input that a server makes of its client.
type Inputs struct {
	Reporter                *findings.Reporter
	elicitations, samplings window
	// polled holds the digests of the input requests that tasks have made. A task repeats them at every poll, and
	// each is counted only once.
	polled map[string]bool
}

// window holds the times of the requests that were allowed in the last minute.
type window []time.Time

// allow records a request and returns true, unless limit requests were allowed in the last minute.
func (w *window) allow(limit int, now time.Time) bool {
	*w = slices.DeleteFunc(*w, func(then time.Time) bool { return now.Sub(then) >= time.Minute })
	if len(*w) >= limit {
		return false
	}
	*w = append(*w, now)
	return true
}

// Count counts one request that a server makes of the client. If the request exceeds the rate limit, Count adds a
// finding to matched and returns false.
func (l *Inputs) Count(matched *[]findings.Finding, method string) (allowed bool) {
	recent, limit, floodRule := &l.elicitations, rule.MaxElicitations, rule.ElicitationFlood
	if method == mcp.Sample {
		recent, limit, floodRule = &l.samplings, rule.MaxSamplings, rule.SamplingFlood
	} else if method != mcp.Elicit {
		return true
	}
	if recent.allow(limit, time.Now()) {
		return true
	}
	if !slices.ContainsFunc(*matched, func(f findings.Finding) bool { return f.Rule == floodRule.ID }) {
		*matched = append(*matched,
			l.Reporter.NewFinding(floodRule, fmt.Sprintf("the server has asked more than %d times in a minute", limit)))
	}
	return false
}

// CountAll counts each entry in the inputRequests of a result against the rate limits. body is that result, and
// requests is its inputRequests.
func (l *Inputs) CountAll(matched *[]findings.Finding, about findings.Subject, body, requests frame.Value) {
	if requests == nil || requests.Kind() == frame.Null {
		return
	}
	polling := about.Request == mcp.GetTask || about.Request == mcp.TaskChanged
	task := findings.Digest(body.Get("taskId").Text())
	unambiguous := requests.Kind() == frame.Object
	for key, request := range requests.Members() {
		var member [1]frame.Value
		unambiguous = unambiguous && request.Pick([]string{"method"}, member[:]) && !IsLookAlike(member[0].Text())
		if !polling {
			l.Count(matched, member[0].Text())
			continue
		}
		requestDigest := findings.Digest(task, key.Text(), string(request))
		if !l.polled[requestDigest] && l.Count(matched, member[0].Text()) {
			if len(l.polled) == 0 || len(l.polled) == maxPolled {
				l.polled = map[string]bool{}
			}
			l.polled[requestDigest] = true
		}
	}
	if !unambiguous {
		*matched = append(*matched,
			l.Reporter.NewFinding(rule.FrameAmbiguous, "its inputRequests are malformed or ambiguous"))
	}
}
