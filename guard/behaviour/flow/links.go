package flow

import (
	"bytes"
	"iter"
	"net"
	"net/netip"
	"strings"
)

// linkSpans yields the start and the end of each URL in a text.
func linkSpans(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for end := 0; ; {
			found := bytes.Index(text[end:], []byte("://"))
			if found < 0 {
				return
			}
			earliest, start := end, end+found
			end = start + len("://")
			// Go back to the start of the scheme, which may be glued to a word.
			for start > earliest && isLetter(text[start-1]) && !hasScheme(text[start:]) {
				start--
			}
			// A backslash ends a link, unless it starts the "&" of a query in JSON.
			for end < len(text) && (text[end] > ' ' && strings.IndexByte("\"'`<>|\\)]", text[end]) < 0 ||
				bytes.HasPrefix(text[end:], []byte(`\u0026`))) {
				end++
			}
			if hasScheme(text[start:]) && !yield(start, start+len(bytes.TrimRight(text[start:end], ".,;!?*"))) {
				return
			}
		}
	}
}

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }

func hasScheme(text []byte) bool {
	for _, scheme := range [...]string{"https://", "http://", "wss://", "ws://", "ftp://"} {
		if len(text) >= len(scheme) && bytes.EqualFold(text[:len(scheme)], []byte(scheme)) {
			return true
		}
	}
	return false
}

var ampersands = strings.NewReplacer(`\u0026`, "&", "&amp;", "&")

func linksIn(text []byte) (links []string) {
	for start, end := range linkSpans(text) {
		links = append(links, ampersands.Replace(string(text[start:end])))
	}
	return links
}

// withoutLinks returns a text without the links for which remove is true.
func withoutLinks(text []byte, remove func(address string) bool) []byte {
	var kept []byte
	rest := 0
	for start, end := range linkSpans(text) {
		if remove(string(text[start:end])) {
			kept, rest = append(kept, text[rest:start]...), end
		}
	}
	if rest == 0 {
		return text
	}
	return append(kept, text[rest:]...)
}

// hostOf returns the host, with any port, that a URL leads to. The scheme is optional.
func hostOf(address string) string {
	if scheme, rest, hasScheme := strings.Cut(address, "://"); hasScheme && !strings.ContainsAny(scheme, "/?#.") {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	// Programs disagree on where such an address leads, so its user name is kept, and it matches no other host.
	if !strings.ContainsAny(address, "\\ \t\n") {
		address = address[strings.LastIndexByte(address, '@')+1:]
	}
	return strings.ToLower(address)
}

func withoutPort(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		return name
	}
	return strings.Trim(host, "[]")
}

func isLoopback(host string) bool {
	name := withoutPort(host)
	address, _ := netip.ParseAddr(name)
	return !strings.ContainsAny(host, "\\ \t\n") &&
		(name == "localhost" || strings.HasSuffix(name, ".localhost") || address.IsLoopback() || address.IsUnspecified())
}

// isInternal reports whether a host is in a private network, so that not everybody can read its pages.
func isInternal(host string) bool {
	name := withoutPort(host)
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsPrivate() || address.IsLinkLocalUnicast()
	}
	// A name without a dot is internal too, and is its own only part.
	for part := range strings.SplitSeq(name, ".") {
		if part == name || part == "internal" || part == "intranet" || part == "corp" || part == "local" || part == "lan" {
			return true
		}
	}
	return false
}

// unknownHost stands for the host of every address that a script computes, in the form of [destination.place]. All such
// addresses share it, so an approval of it covers only one call.
const unknownHost = "host "

// webDestination returns the destination of a request for a URL.
func webDestination(address string) destination {
	host := hostOf(address)
	d := destination{audience: web, name: host, place: "host " + host}
	if isLoopback(host) {
		d.audience = machine
	} else if host == "" {
		d.name = "an address that mcpm cannot tell"
	}
	return d
}
