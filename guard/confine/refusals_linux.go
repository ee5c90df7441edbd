package confine

import (
	"net"
	"slices"
	"strconv"

	"mcpm/spec/host"
)

// maxReports keeps a program from filling the log.
const maxReports = 100

// refusalReporter reports each refused direct connection once. It is not safe for concurrent use.
type refusalReporter struct {
	sandbox  Sandbox
	reported map[string]bool
}

func newRefusalReporter(sandbox Sandbox) *refusalReporter {
	return &refusalReporter{sandbox, map[string]bool{}}
}

func (r *refusalReporter) reportRefused(name string, port uint16) {
	destination := net.JoinHostPort(name, strconv.Itoa(int(port)))
	if r.sandbox.OnRefused == nil || r.reported[destination] || len(r.reported) == maxReports {
		return
	}
	r.reported[destination] = true
	var why string
	if slices.ContainsFunc(r.sandbox.Network, func(p host.Pattern) bool { return p.Matches(name, port) }) {
		why = "here it can be reached only through the proxy, which the server did not use"
	}
	r.sandbox.OnRefused(destination, why)
}
