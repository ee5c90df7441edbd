package eval

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/net/http/httpguts"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

// serverRemote evaluates a server's url, transport and headers. It returns the headers that refer to secrets
// separately.
func (e *evaluator) serverRemote(attrs hclsyntax.Attributes) (*stack.Remote, map[string]stack.Text) {
	remote := stack.Remote{
		Transport: attribute.Choice(e.Reader, attrs["transport"], stack.TransportHTTP,
			stack.TransportHTTP, stack.TransportSSE),
	}
	headers := e.TextMap(attrs["headers"], attribute.Allow(attribute.Secret))
	e.checkHeaders(attrs["headers"], headers)
	var ok bool
	remote.URL, ok = e.StringWithRule(attrs["url"], attribute.Allow().Without(attribute.Secret,
		"A URL ends up in logs, so it cannot hold a secret. Send the value in a header."))
	if !ok {
		return nil, nil
	}
	e.checkURL(remote.URL, attrs["url"].Expr.Range())
	return &remote, remote.SetHeaders(headers)
}

// checkURL reports an invalid or unsafe URL. It never quotes the URL, which may contain a credential.
func (e *evaluator) checkURL(text string, rng hcl.Range) {
	invisible := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	switch parsed, err := url.Parse(text); {
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "",
		strings.ContainsFunc(text, invisible):
		e.Fail(rng, "Invalid URL",
			`Write a whole http or https address with no spaces, as in "https://mcp.example.com/mcp".`)
	case parsed.User != nil:
		e.Fail(rng, "URL has a user name or password in it",
			"It would be written into the clients' files. Remove the part before the @ and send the credential in a "+
				"header, as a secret.")
	case parsed.Scheme == "http" && !isLoopback(parsed.Hostname()):
		e.Fail(rng, "URL is not encrypted", "Plain http is only for localhost, 127.0.0.1 and [::1]. Use https.")
	}
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (e *evaluator) checkHeaders(attr *hclsyntax.Attribute, headers map[string]stack.Text) {
	seen := map[string]bool{}
	for _, name := range sorted.Keys(headers) {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			e.Fail(attribute.KeyRange(attr, name), "Invalid header name",
				`Use letters, digits and -, with no colon or space, as in "X-Team".`)
		case seen[strings.ToLower(name)]:
			e.Fail(attribute.KeyRange(attr, name), fmt.Sprintf("Duplicate header %q", name),
				"Case does not count in a header's name. Keep one of the two.")
		case strings.ContainsFunc(string(headers[name]), unicode.IsControl):
			e.Fail(attribute.KeyRange(attr, name), fmt.Sprintf("Header %q has a control character", name),
				"Write its value on one line, without tabs.")
		}
		seen[strings.ToLower(name)] = true
	}
}
