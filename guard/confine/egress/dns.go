package egress

import (
	"errors"
	"net"
	"slices"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"mcpm/spec/host"
)

const needsProxyReason = "only a wildcard lists it, and that works only for programs that honour the proxy variables"

// ServeDNS answers every query with "no such name", until conn is closed. It forwards no query. Its purpose is to
// report the hosts that a program tries to reach without the proxy.
func (g *Gate) ServeDNS(conn net.PacketConn) {
	query := make([]byte, 1500)
	for {
		size, from, err := conn.ReadFrom(query)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(retryPause)
		default:
			if answer, err := g.answer(query[:size]); err == nil {
				_, _ = conn.WriteTo(answer, from) // If the answer is lost, the resolver asks again.
			}
		}
	}
}

func (g *Gate) answer(query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	if header.Response {
		return nil, errors.New("not a query")
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	if question.Type == dnsmessage.TypeA || question.Type == dnsmessage.TypeAAAA {
		g.reportLookup(question.Name.String())
	}
	answer := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, Authoritative: true, RCode: dnsmessage.RCodeNameError,
			RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	return answer.Pack()
}

func (g *Gate) reportLookup(text string) {
	queried, ok := parseDestination(text)
	if !ok || slices.ContainsFunc(g.patterns, func(p host.Pattern) bool { return p.Name == queried.Name }) {
		return
	}
	why := ""
	// A DNS query has no port, so test each pattern with its own port.
	if slices.ContainsFunc(g.patterns, func(p host.Pattern) bool {
		return p.Covers(host.Pattern{Name: queried.Name, Port: p.Port})
	}) {
		why = needsProxyReason
	}
	g.refusals.report(queried.Name, why)
}
