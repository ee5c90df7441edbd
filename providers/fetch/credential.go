package fetch

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Credential authenticates the user to the URLs at or below Prefix. If several credentials cover a URL, the
// credential with the longest prefix wins. In a tie, the first wins.
type Credential struct {
	Prefix *url.URL
	// Authorization is the value of the Authorization header, or empty.
	Authorization string
	Certificate   *tls.Certificate
}

func (c Credential) covers(address *url.URL) bool {
	return origin(address) == origin(c.Prefix) && strings.HasPrefix(folderPath(address), folderPath(c.Prefix))
}

// origin returns scheme, host and port in a form that can be compared.
func origin(address *url.URL) string {
	defaultPort := ":443"
	if address.Scheme == "http" {
		defaultPort = ":80"
	}
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), defaultPort)
}

// folderPath returns the URL's path cleaned and with a trailing slash, so that /team covers neither /team-b nor
// /team/../other.
func folderPath(address *url.URL) string {
	return strings.TrimSuffix(path.Clean("/"+address.Path), "/") + "/"
}

// changedOrigin reports whether any earlier request in the chain of redirects went to another origin.
func changedOrigin(request *http.Request) bool {
	for hop := request; hop.Response != nil; hop = hop.Response.Request {
		if origin(hop.Response.Request.URL) != origin(request.URL) {
			return true
		}
	}
	return false
}
