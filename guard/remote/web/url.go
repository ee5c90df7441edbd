package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// ParseURL accepts an https URL, or an http one on loopback. Its errors quote no path or query, which may hold a key.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil, errors.New("it is not a URL")
	}
	return parsed, checkURL(parsed)
}

func checkURL(u *url.URL) error {
	switch {
	case u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return errors.New("it is not an https URL")
	case u.User != nil:
		return errors.New("it holds a user name")
	case u.Scheme == "http" && !namesLoopback(u.Hostname()):
		return fmt.Errorf("plain HTTP is for loopback only, not for %s", Excerpt(u.Hostname()))
	}
	return nil
}

func namesLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

func port(u *url.URL) string {
	if u.Scheme == "http" {
		return cmp.Or(u.Port(), "80")
	}
	return cmp.Or(u.Port(), "443")
}

// sameResource allows for the final slash that some frameworks redirect to or from.
func sameResource(a, b *url.URL) bool {
	return SameOrigin(a, b) && a.RawQuery == b.RawQuery &&
		strings.TrimSuffix(a.EscapedPath(), "/") == strings.TrimSuffix(b.EscapedPath(), "/")
}
