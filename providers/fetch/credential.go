package fetch

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Credential proves who the user is to the addresses at or below Prefix. Where
// several cover an address, the longest prefix wins, and the first among equals.
type Credential struct {
	Prefix *url.URL
	// Authorization is the value of the header of that name, or empty.
	Authorization string
	Certificate   *tls.Certificate
}

func (c Credential) covers(address *url.URL) bool {
	return origin(address) == origin(c.Prefix) && strings.HasPrefix(folder(address), folder(c.Prefix))
}

// origin returns scheme, host and port in a form that can be compared.
func origin(address *url.URL) string {
	defaultPort := ":443"
	if address.Scheme == "http" {
		defaultPort = ":80"
	}
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), defaultPort)
}

// folder returns the path with a final slash and no dot segments, so that
// /team covers neither /team-b nor /team/../other.
func folder(address *url.URL) string {
	return strings.TrimSuffix(path.Clean("/"+address.Path), "/") + "/"
}

// changedOrigin reports whether any of the redirects that led to request did.
func changedOrigin(request *http.Request) bool {
	for hop := request; hop.Response != nil; hop = hop.Response.Request {
		if origin(hop.Response.Request.URL) != origin(request.URL) {
			return true
		}
	}
	return false
}
