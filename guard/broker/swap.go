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
				if !hasPlaceholder(field, secret.placeholder) {
					continue
				}
				value, err := secret.value(request.Context())
				if err != nil {
					return nil, fmt.Errorf("it needs %s, but %w", addr.Secret(secret.Name), err)
				}
				if filled, ok := fill(field, secret.placeholder, value); ok {
					request.Header[name][i], used[secret] = filled, value
				} else {
					p.route.OnRefused(to, fmt.Sprintf("it makes %s a part of a longer token in the header %s, "+
						"or sends it as Basic credentials, which it is not", addr.Secret(secret.Name), name))
				}
			}
		}
		if _, isUsed := used[secret]; !isUsed {
			p.reportMisplaced(request, to, secret)
		}
	}
	return used, nil
}

// fill returns a header's text with a value in the place of its placeholder. It fails if a host would take the value
// for a part of something else, which it could decode or take apart, and then quote in a form that masking would not
// recognise.
func fill(field, placeholder, value string) (filled string, ok bool) {
	scheme, credentials, isEncoded := basicCredentials(field)
	switch {
	case field == placeholder:
		return value, true
	case scheme == "":
		return replaceWord(field, placeholder, value)
	// A secret may hold the encoded credentials itself.
	case strings.TrimSpace(field[len(scheme):]) == placeholder:
		decoded, err := decodeBase64(value)
		return scheme + " " + value, err == nil && !strings.ContainsFunc(decoded, func(r rune) bool {
			return r < ' ' || r > '~'
		})
	}
	credentials, ok = replaceWord(credentials, placeholder, value)
	return scheme + " " + base64.StdEncoding.EncodeToString([]byte(credentials)), ok && isEncoded
}

// basicCredentials returns no scheme unless a header's text is for Basic authentication.
func basicCredentials(field string) (scheme, credentials string, isEncoded bool) {
	scheme, encoded, _ := strings.Cut(strings.Replace(field, "\t", " ", 1), " ")
	if !strings.EqualFold(scheme, "Basic") {
		return "", "", false
	}
	credentials, err := decodeBase64(strings.TrimSpace(encoded))
	return scheme, credentials, err == nil
}

func decodeBase64(text string) (string, error) {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	return string(decoded), err
}

// replaceWord replaces the first placeholder, unless it is a part of a longer token, a path or a JSON Web Token.
func replaceWord(text, placeholder, value string) (replaced string, ok bool) {
	before, after, found := strings.Cut(text, placeholder)
	neighbours := before[max(len(before)-1, 0):] + after[:min(len(after), 1)]
	return before + value + after, found && strings.Trim(neighbours, " \t\"',:;=&|") == ""
}

func hasPlaceholder(field, placeholder string) bool {
	_, credentials, _ := basicCredentials(field)
	return strings.Contains(field, placeholder) || strings.Contains(credentials, placeholder)
}

// reportMisplaced tells the user why a host is about to get a placeholder, which it will take for a wrong key.
func (p *Proxy) reportMisplaced(request *http.Request, to host.Pattern, secret *heldSecret) {
	isIn := func(text string) bool { return strings.Contains(text, secret.placeholder) }
	if isIn(request.URL.RawQuery) || isIn(request.URL.Path) {
		p.route.OnRefused(to, fmt.Sprintf("it puts %s into the URL, where mcpm never sends a brokered value",
			addr.Secret(secret.Name)))
	}
	for name, fields := range request.Header {
		if slices.ContainsFunc(fields, isIn) && !slices.Contains(secret.Headers(), name) {
			p.route.OnRefused(to, fmt.Sprintf("it puts %s into the header %.64s, which the secret's block does not name",
				addr.Secret(secret.Name), name))
		}
	}
}
