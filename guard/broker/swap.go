package broker

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mcpm/spec/addr"
	"mcpm/spec/host"
	"mcpm/spec/lazy"
)

// maxOtherHalf is the most bytes that the other half of Basic credentials (USER:PASSWORD) may have, if one half is a
// secret's value. It leaves room for an e-mail address.
const maxOtherHalf = 64

// beforeValue matches what a header may have before a value: a scheme, a parameter's name, or "Token token=".
var beforeValue = lazy.Regexp(`^(?i:[a-z][\w.-]{0,23}[ =]|token token=)?$`)

// putValues replaces the placeholders of the secrets that may go to a destination, in the headers that may carry
// them. It returns the values that it used.
func (p *Proxy) putValues(request *http.Request, to host.Pattern) (map[*heldSecret]string, error) {
	used := map[*heldSecret]string{}
	for _, secret := range p.secrets {
		if !secret.Reaches(to) {
			continue
		}
		for _, name := range secret.Headers() {
			fields := fieldsOf(request.Header, name)
			if !slices.ContainsFunc(fields, func(field string) bool { return hasPlaceholder(field, secret.placeholder) }) {
				continue
			}
			value, err := secret.value(request.Context())
			if err != nil {
				return nil, fmt.Errorf("it needs %s, but %w", addr.Secret(secret.Name), err)
			}
			if filled, ok := fill(request.Header.Get(name), secret.placeholder, value); ok && len(fields) == 1 {
				request.Header[name], used[secret] = []string{filled}, value
			} else {
				p.route.OnRefused(to, fmt.Sprintf("the header %s must come once, and hold only %s, after a scheme "+
					"such as Bearer or as a half of Basic credentials", name, addr.Secret(secret.Name)))
			}
		}
		if _, isUsed := used[secret]; !isUsed {
			p.reportMisplaced(request, to, secret)
		}
	}
	return used, nil
}

// fieldsOf returns the texts that a host may join into one header. Some hosts take "_" in a name for "-".
func fieldsOf(header http.Header, name string) (fields []string) {
	for other, more := range header {
		if strings.EqualFold(strings.ReplaceAll(other, "_", "-"), strings.ReplaceAll(name, "_", "-")) {
			fields = append(fields, more...)
		}
	}
	return fields
}

// fill returns a header's text with a value in the place of its placeholder. It accepts only the usual forms of such a
// header. With more text around the value, a server could make a host cut or decode the value, and quote the result.
func fill(field, placeholder, value string) (filled string, ok bool) {
	if scheme, encoded := cutBasic(field); scheme != "" {
		encoded, ok = fillBasic(encoded, placeholder, value)
		return scheme + " " + encoded, ok
	}
	before, after, found := strings.Cut(field, placeholder)
	start, isQuoted := strings.CutSuffix(before, `"`)
	isClosed := isQuoted && after == `"` || !isQuoted && after == ""
	// A careless host decodes whatever follows the letters "Basic".
	isKnownStart := beforeValue().MatchString(start) && !strings.HasPrefix(strings.ToLower(start), "basic")
	return before + value + after, found && isClosed && isKnownStart
}

// fillBasic is like [fill] for the encoded credentials that follow "Basic".
func fillBasic(encoded, placeholder, value string) (filled string, ok bool) {
	// A secret may hold the encoded credentials itself. If the value is anything else, a host would decode
	// it to bytes that mcpm could not recognise and hide in the reply.
	if encoded == placeholder {
		login, err := decodeBase64(value)
		return value, err == nil && !strings.ContainsFunc(login, func(r rune) bool { return r < ' ' || r > '~' })
	}
	login, err := decodeBase64(encoded)
	before, after, found := strings.Cut(login, placeholder)
	isUser, isPassword := before == "" && (after == "" || after[0] == ':'), after == "" && strings.HasSuffix(before, ":")
	return base64.StdEncoding.EncodeToString([]byte(before + value + after)),
		err == nil && found && (isUser || isPassword) && len(before+after) <= maxOtherHalf+len(":")
}

// cutBasic splits a header's text for Basic authentication. It returns empty strings for any other text.
func cutBasic(field string) (scheme, encoded string) {
	scheme, encoded, _ = strings.Cut(field, " ")
	if !strings.EqualFold(scheme, "Basic") {
		return "", ""
	}
	return scheme, strings.TrimSpace(encoded)
}

func decodeBase64(text string) (string, error) {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	return string(decoded), err
}

func hasPlaceholder(field, placeholder string) bool {
	_, encoded := cutBasic(field)
	login, _ := decodeBase64(encoded) // What precedes an error is still worth searching.
	return strings.Contains(field, placeholder) || strings.Contains(login, placeholder)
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
