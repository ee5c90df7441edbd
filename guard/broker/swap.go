package broker

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mcpm/spec/addr"
	"mcpm/spec/host"
)

// putValues replaces the placeholders of the secrets that may go to a destination, in the headers that may carry
// them. It returns the values that it used.
func (p *Proxy) putValues(request *http.Request, to host.Pattern) (map[*heldSecret]string, error) {
	used := map[*heldSecret]string{}
	for _, secret := range p.secrets {
		if !secret.Reaches(to) {
			continue
		}
		for _, name := range secret.Headers() {
			for i, field := range request.Header[name] {
				fill, found := findPlaceholder(field, secret.placeholder)
				if !found {
					continue
				}
				value, err := secret.value(request.Context())
				if err != nil {
					return nil, fmt.Errorf("it needs %s, but %w", addr.Secret(secret.Name), err)
				}
				request.Header[name][i], used[secret] = fill(value), value
			}
		}
		if _, isUsed := used[secret]; !isUsed {
			p.reportMisplaced(request, to, secret)
		}
	}
	return used, nil
}

// findPlaceholder reports whether a header's text has a placeholder, and returns a function that gives the text with a
// value in its place.
func findPlaceholder(field, placeholder string) (fill func(value string) string, found bool) {
	scheme, encoded, _ := strings.Cut(strings.Replace(field, "\t", " ", 1), " ")
	encoded = strings.TrimSpace(encoded)
	// A secret may hold the encoded credentials itself. Anywhere else in base64, a host would decode the value into
	// something that no mask recognises.
	if !strings.EqualFold(scheme, "Basic") || encoded == placeholder || field == placeholder {
		return func(value string) string { return strings.Replace(field, placeholder, value, 1) },
			strings.Contains(field, placeholder)
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	return func(value string) string {
		credentials := strings.ReplaceAll(string(decoded), placeholder, value)
		return scheme + " " + base64.StdEncoding.EncodeToString([]byte(credentials))
	}, err == nil && strings.Contains(string(decoded), placeholder)
}

// reportMisplaced tells the user why a host is about to get a placeholder, which it will take for a wrong key.
func (p *Proxy) reportMisplaced(request *http.Request, to host.Pattern, secret *heldSecret) {
	hasPlaceholder := func(text string) bool { return strings.Contains(text, secret.placeholder) }
	if hasPlaceholder(request.URL.RawQuery) || hasPlaceholder(request.URL.Path) {
		p.route.OnRefused(to, fmt.Sprintf("it puts %s into the URL, where mcpm never sends a brokered value",
			addr.Secret(secret.Name)))
	}
	for name, fields := range request.Header {
		if slices.ContainsFunc(fields, hasPlaceholder) && !slices.Contains(secret.Headers(), name) {
			p.route.OnRefused(to, fmt.Sprintf("it puts %s into the header %.64s, which the secret's block does not name",
				addr.Secret(secret.Name), name))
		}
	}
}
