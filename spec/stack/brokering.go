package stack

import (
	"errors"
	"net/textproto"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"mcpm/spec/host"
)

const httpsPort = 443

// Brokering keeps a secret from a server. The server gets a placeholder, and mcpm replaces that with the real value in
// the server's requests to Hosts.
type Brokering struct {
	// Hosts is sorted, and empty if the secret is not brokered. A host without a port stands for port 443 alone.
	Hosts []host.Pattern `json:"hosts,omitempty"`
	// Header names a header that may carry the value besides Authorization.
	Header string `json:"header,omitempty"`
}

// IsBrokered reports whether the value is kept from the servers.
func (b Brokering) IsBrokered() bool { return len(b.Hosts) > 0 }

// Destinations returns the hosts, each with its port.
func (b Brokering) Destinations() []host.Pattern {
	destinations := slices.Clone(b.Hosts)
	for i := range destinations {
		if destinations[i].Port == 0 {
			destinations[i].Port = httpsPort
		}
	}
	return destinations
}

// Reaches reports whether the value may go to a destination, which must have a port.
func (b Brokering) Reaches(to host.Pattern) bool {
	return slices.ContainsFunc(b.Destinations(), func(listed host.Pattern) bool { return listed.Covers(to) })
}

// Headers lists the headers that may carry the value, in the spelling of net/http.
func (b Brokering) Headers() []string {
	if b.Header == "" {
		return []string{"Authorization"}
	}
	return slices.Compact([]string{"Authorization", textproto.CanonicalMIMEHeaderKey(b.Header)})
}

// HostList joins the hosts with commas, for use in a message.
func (b Brokering) HostList() string {
	names := make([]string, len(b.Hosts))
	for i, listed := range b.Hosts {
		names[i] = listed.String()
	}
	return strings.Join(names, ", ")
}

// CheckSecretHost rejects a pattern under which anybody can register a name, and so receive the value.
func CheckSecretHost(pattern host.Pattern) error {
	if !pattern.Wildcard() {
		return nil
	}
	// A wildcard is safe only below a domain that one owner has registered. *.github.io is not, because the registered
	// domain of any.github.io is that name itself.
	example := "any" + strings.TrimPrefix(pattern.Name, host.Any)
	if registered, err := publicsuffix.EffectiveTLDPlusOne(example); err != nil || registered == example {
		return errors.New("anybody can register a name that it matches, so name the service's own hosts")
	}
	return nil
}

// reservedHeaders lists the headers that may not carry a secret, because they control the request or are often logged
// or echoed. A name that ends in "-" is a prefix.
var reservedHeaders = strings.Fields(`
	accept accept- access-control- connection content- expect forwarded host if- keep-alive origin proxy- range referer
	sec- te trailer transfer-encoding upgrade user-agent via x-forwarded- x-request-id`)

// CheckSecretHeader rejects a header name that is invalid or reserved.
func CheckSecretHeader(name string) error {
	lower := strings.ToLower(name)
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return errors.New(`give only the header's name, as in header = "X-Api-Key"`)
	case slices.ContainsFunc(reservedHeaders, func(reserved string) bool {
		return lower == reserved || strings.HasSuffix(reserved, "-") && strings.HasPrefix(lower, reserved)
	}):
		return errors.New("that header has another job in HTTP, so name the one that the service reads its key from")
	}
	return nil
}
