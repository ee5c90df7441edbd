package relay

import (
	"fmt"
	"slices"
	"time"

	"mcpm/guard/frame"
)

// How many requests a minute a server may make of the user, and of the client's model.
const (
	maxElicitations = 10
	maxSamplings    = 30
)

// maxPolled bounds the memory of what tasks have asked.
const maxPolled = 256

type floods struct {
	elicitations, samplings window
	// polled holds what tasks have asked, which they repeat at each poll.
	polled map[string]bool
}

// window holds the times of what was let through in the last minute.
type window []time.Time

func (w *window) admits(limit int, now time.Time) bool {
	*w = slices.DeleteFunc(*w, func(then time.Time) bool { return now.Sub(then) >= time.Minute })
	if len(*w) >= limit {
		return false
	}
	*w = append(*w, now)
	return true
}

// countInput counts one thing that a server asks of the client.
func (s *session) countInput(p *passage, method string) (admitted bool) {
	recent, limit, flood := &s.floods.elicitations, maxElicitations, elicitationFlood
	if method == sample {
		recent, limit, flood = &s.floods.samplings, maxSamplings, samplingFlood
	} else if method != elicit {
		return true
	}
	if recent.admits(limit, time.Now()) {
		return true
	}
	if !slices.ContainsFunc(p.findings, func(f finding) bool { return f.rule == flood.id }) {
		p.findings = append(p.findings,
			s.finding(flood, fmt.Sprintf("the server has asked more than %d times in a minute", limit)))
	}
	return false
}

func (s *session) countInputRequests(p *passage, body, requests frame.Value) {
	if requests == nil || requests.Kind() == frame.Null {
		return
	}
	polling := p.method == "tasks/get" || p.method == taskChanged
	task := digest(body.Get("taskId").Text())
	plain := requests.Kind() == frame.Object
	for key, request := range requests.Members() {
		var member [1]frame.Value
		plain = plain && request.Pick([]string{"method"}, member[:]) && !misspelt(member[0].Text())
		if !polling {
			s.countInput(p, member[0].Text())
		} else if asked := digest(task, key.Text(), string(request)); !s.floods.polled[asked] &&
			s.countInput(p, member[0].Text()) {
			if len(s.floods.polled)%maxPolled == 0 {
				s.floods.polled = map[string]bool{}
			}
			s.floods.polled[asked] = true
		}
	}
	if !plain {
		p.findings = append(p.findings, s.finding(frameAmbiguous, "its inputRequests are misspelt"))
	}
}
