package confine

import (
	"net"
	"slices"
	"strconv"

	"mcpm/spec/host"
)

// mostReports keeps a program from filling the log.
const mostReports = 100

// refusals tells of the direct dials that lead nowhere, each once. It is for one goroutine.
type refusals struct {
	sandbox  Sandbox
	reported map[string]bool
}

func newRefusals(sandbox Sandbox) *refusals { return &refusals{sandbox, map[string]bool{}} }

func (r *refusals) report(name string, port uint16) {
	destination := net.JoinHostPort(name, strconv.Itoa(int(port)))
	if r.sandbox.Refused == nil || r.reported[destination] || len(r.reported) == mostReports {
		return
	}
	r.reported[destination] = true
	var why string
	if slices.ContainsFunc(r.sandbox.Network, func(p host.Pattern) bool { return p.Matches(name, port) }) {
		why = "here it can be reached only through the proxy, which the server did not use"
	}
	r.sandbox.Refused(destination, why)
}
