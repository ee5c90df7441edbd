package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"mcpm/spec/host"
)

// addressLifetime is how many seconds a program may cache an answer.
const addressLifetime = 60

// Answer returns the answer to a DNS query. A name that the gateway's patterns match gets a made-up address, and any
// other name does not exist.
//
// Before it returns an address, Answer calls onAddress for each port that a pattern names for that host.
func (g *Gateway) Answer(ctx context.Context, query []byte, onAddress func(netip.AddrPort)) ([]byte, error) {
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
	answer := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, Authoritative: true,
			RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	records, exists := g.records(ctx, question, onAddress)
	if !exists {
		answer.RCode = dnsmessage.RCodeNameError
	}
	for _, record := range records {
		answer.Answers = append(answer.Answers, dnsmessage.Resource{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: addressLifetime},
			Body:   record,
		})
	}
	return answer.Pack()
}

// serviceLabels matches the start of a name such as _mongodb._tcp.example.com.
var serviceLabels = regexp.MustCompile(`^_[a-z0-9-]{1,15}\._tcp\.`)

// records returns the answers to a question, and whether its name exists in the sandbox.
func (g *Gateway) records(
	ctx context.Context, question dnsmessage.Question, onAddress func(netip.AddrPort),
) (records []dnsmessage.ResourceBody, exists bool) {
	queried, ok := parseDestination(question.Name.String())
	name := queried.Name
	if question.Type == dnsmessage.TypeSRV {
		name = serviceLabels.ReplaceAllString(name, "")
	}
	patterns := slices.DeleteFunc(slices.Clone(g.Patterns), func(p host.Pattern) bool {
		// A query has no port, so each pattern is tested with its own.
		return !p.Covers(host.Pattern{Name: name, Port: p.Port})
	})
	switch hostname, _ := os.Hostname(); {
	case !ok:
		return nil, false
	case name == localhost || len(patterns) == 0 && strings.EqualFold(name, hostname):
		// Programs often look up their own host name, which is no attempt to leave the sandbox.
		if question.Type == dnsmessage.TypeA {
			records = append(records, &dnsmessage.AResource{A: loopback[0].As4()})
		}
		return records, true
	case len(patterns) == 0:
		if slices.Contains([]dnsmessage.Type{dnsmessage.TypeA, dnsmessage.TypeAAAA, dnsmessage.TypeSRV}, question.Type) {
			g.OnFailure(Failure{Destination: name, Missing: name})
		}
		return nil, false
	case question.Type != dnsmessage.TypeA:
		return g.realRecords(ctx, question.Type, queried.Name), true
	}
	address := g.names.addressOf(name)
	for _, pattern := range patterns {
		// For "*", which allows every port, this gives the two web ports.
		for _, port := range (host.Pattern{Name: name, Port: pattern.Port}).Ports() {
			onAddress(netip.AddrPortFrom(address, port))
		}
	}
	return []dnsmessage.ResourceBody{&dnsmessage.AResource{A: address.As4()}}, true
}

// realRecords asks the machine's resolver for the SRV or TXT records of a listed name, with which a database client
// finds its servers. It returns nothing for another type, or if the lookup fails.
func (g *Gateway) realRecords(
	ctx context.Context, kind dnsmessage.Type, name string,
) (records []dnsmessage.ResourceBody) {
	var services []*net.SRV
	var texts []string
	switch kind {
	case dnsmessage.TypeSRV:
		_, services, _ = g.resolver.LookupSRV(ctx, "", "", name)
	case dnsmessage.TypeTXT:
		texts, _ = g.resolver.LookupTXT(ctx, name)
	default:
	}
	for _, service := range services {
		if target, err := dnsmessage.NewName(service.Target); err == nil {
			records = append(records, &dnsmessage.SRVResource{
				Priority: service.Priority, Weight: service.Weight, Port: service.Port, Target: target,
			})
		}
	}
	for _, text := range texts {
		const maxStringLength = 255
		var record dnsmessage.TXTResource
		for part := range slices.Chunk([]byte(text), maxStringLength) {
			record.TXT = append(record.TXT, string(part))
		}
		records = append(records, &record)
	}
	return records
}
