package web

import (
	"strings"

	"mcpm/spec/printable"
)

const (
	maxExcerpt = 300
	// minSecret is the length of the shortest value that is redacted, so that a header such as "X-Version: 2" does
	// not hide every 2.
	minSecret = 6
)

// Excerpt turns a server's text into one short, printable line without the given secrets, for use in an error.
func Excerpt(text string, secrets ...string) string {
	text = strings.Join(strings.Fields(Redact(text, secrets...)), " ")
	if len(text) > maxExcerpt {
		text = strings.ToValidUTF8(text[:maxExcerpt], "") + "…"
	}
	return printable.Line(text)
}

// Redact replaces the secrets in a text.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}
