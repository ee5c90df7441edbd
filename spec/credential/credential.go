// Package credential recognises credentials that were written where a
// reference to a secret belongs, by their format or by the name they are given.
package credential

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Hidden is shown in place of a value that may be a secret.
const Hidden = "(hidden)"

const (
	minTokenLength = 20
	minNamedLength = 8
)

var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "sk-", "sk_live_", "rk_live_",
	"xoxb-", "xoxp-", "xapp-", "AKIA", "ASIA", "AIza", "hf_", "ntn_", "sbp_", "lin_api_", "tvly-", "eyJhbGci",
}

// A name that ends in one of these is given a credential; TOKEN_FILE is not.
var sensitiveEndings = []string{
	"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey",
	"authorization", "credential", "cookie",
}

// In returns the credential in a value that has the given name, or "". A
// reference such as ${secret.token} is none.
func In(name, value string) string {
	if strings.Contains(value, "PRIVATE KEY-----") {
		return value
	}
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool {
		return !isAlphanumeric(r) && !strings.ContainsRune("_-.", r)
	}) {
		if isToken(word) {
			return word
		}
	}
	if found := inURL(value); found != "" {
		return found
	}
	return named(name, value)
}

// InArgument is [In] for the i-th word of a command line, which an option may name.
func InArgument(args []string, i int) string {
	if name, value, joined := strings.Cut(args[i], "="); joined && !strings.Contains(name, "/") {
		return In(name, value)
	}
	if name, value, header := strings.Cut(args[i], ": "); header {
		return In(name, value)
	}
	if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") &&
		!strings.HasPrefix(args[i], "-") {
		return In(args[i-1], args[i])
	}
	return In("", args[i])
}

// Hide returns value, or [Hidden] if any part of it is a credential.
func Hide(name, value string) string {
	if In(name, value) != "" {
		return Hidden
	}
	return value
}

// HideArguments is [Hide] for a command line.
func HideArguments(args []string) []string {
	hidden := slices.Clone(args)
	for i := range args {
		if InArgument(args, i) != "" {
			hidden[i] = Hidden
		}
	}
	return hidden
}

// HideValues is [Hide] for variables or headers.
func HideValues(values map[string]string) map[string]string {
	hidden := make(map[string]string, len(values))
	for name, value := range values {
		hidden[name] = Hide(name, value)
	}
	return hidden
}

func isToken(word string) bool {
	return len(word) >= minTokenLength &&
		strings.ContainsFunc(word, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) }) &&
		slices.ContainsFunc(tokenPrefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// inURL reads the text as it is written, so that what it returns can be found in it.
func inURL(value string) string {
	_, rest, isURL := strings.Cut(value, "://")
	if !isURL {
		return ""
	}
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		if _, password, _ := strings.Cut(authority[:at], ":"); isLiteral(password) {
			return password
		}
	}
	_, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, given, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		if named(name, given) != "" {
			return given
		}
	}
	return ""
}

func hasSensitiveEnding(name string) bool {
	letters := strings.ToLower(strings.Join(alphanumericParts(name), ""))
	return slices.ContainsFunc(sensitiveEndings, func(ending string) bool { return strings.HasSuffix(letters, ending) })
}

func named(name, value string) string {
	if !hasSensitiveEnding(name) || isQuantity(name, value) {
		return ""
	}
	// Drop a scheme such as "Bearer".
	scheme, rest, found := strings.Cut(value, " ")
	if found && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		value = rest
	}
	if len(value) < minNamedLength || !isLiteral(value) || pathStart().MatchString(value) {
		return ""
	}
	return value
}

var pathStart = pattern(`^(~|\.\.?)?/|^[A-Za-z]:[\\/]`)

// isLiteral is false for a reference, and for what a README has in a credential's place.
func isLiteral(value string) bool {
	return value != "" && !strings.Contains(value, "${") && !placeholder().MatchString(value)
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(<[a-z _-]+>|\[[a-z _-]+\]|` +
		`your[ _-][a-z _-]*(key|token|secret|password|here)|[a-z_-]+(key|token)[_-]here)$`)
})

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
