// Package credential recognises credentials that were written in plain text where a reference to a secret belongs.
// It judges by the format of a value and by the name that the value is given.
//
// There are three levels of suspicion. [In] has the fewest false alarms, [Inline] finds more, and [Possible] finds
// anything that might be a credential.
package credential

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"mcpm/spec/lazy"
)

// Hidden is shown in place of a value that may be a secret.
const Hidden = "(hidden)"

const (
	// minTokenLength is the length of the shortest value that counts as a credential because of its prefix.
	minTokenLength = 20
	// minNamedLength is the length of the shortest value that counts as a credential because of its name.
	minNamedLength = 8
)

// tokenPrefixes lists how well-known vendors start their tokens.
var tokenPrefixes = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "sk-", "sk_live_", "rk_live_",
	"xoxb-", "xoxp-", "xapp-", "AKIA", "ASIA", "AIza", "hf_", "ntn_", "sbp_", "lin_api_", "tvly-", "eyJhbGci",
}

// sensitiveEndings lists the endings of names that hold a credential. Only the ending counts, so TOKEN_FILE is not
// sensitive.
var sensitiveEndings = []string{
	"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey",
	"authorization", "credential", "cookie",
}

// In returns the credential in a value that has the given name, or "". A reference such as ${secret.token} is not a
// credential.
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
	return underSensitiveName(name, value)
}

// InArgument is like [In] for the i-th word of a command line, whose name may be the option before it.
func InArgument(args []string, i int) string {
	if name, value, joined := strings.Cut(args[i], "="); joined && !strings.Contains(name, "/") {
		return In(name, value)
	}
	if name, value, isHeader := strings.Cut(args[i], ": "); isHeader {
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

// HideArguments is like [Hide], for a command line.
func HideArguments(args []string) []string {
	hidden := slices.Clone(args)
	for i := range args {
		if InArgument(args, i) != "" {
			hidden[i] = Hidden
		}
	}
	return hidden
}

// HideValues is like [Hide], for variables or headers.
func HideValues(values map[string]string) map[string]string {
	hidden := make(map[string]string, len(values))
	for name, value := range values {
		hidden[name] = Hide(name, value)
	}
	return hidden
}

// isToken reports whether word starts with a known vendor's prefix and is long enough to be a real token. It must also
// have a digit or a capital, which a name such as sk-learn-model-server lacks.
func isToken(word string) bool {
	return len(word) >= minTokenLength &&
		strings.ContainsFunc(word, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) }) &&
		slices.ContainsFunc(tokenPrefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// inURL returns the password or sensitive query value in a URL. It does not unescape the result, so that the caller
// can find it in the URL.
func inURL(value string) string {
	_, afterScheme, isURL := strings.Cut(value, "://")
	if !isURL {
		return ""
	}
	authority, _, _ := strings.Cut(afterScheme, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		if _, password, _ := strings.Cut(authority[:at], ":"); isLiteral(password) {
			return password
		}
	}
	_, query, _ := strings.Cut(afterScheme, "?")
	for pair := range strings.SplitSeq(query, "&") {
		name, queryValue, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		if underSensitiveName(name, queryValue) != "" {
			return queryValue
		}
	}
	return ""
}

func hasSensitiveEnding(name string) bool {
	letters := strings.ToLower(strings.Join(alphanumericParts(name), ""))
	return slices.ContainsFunc(sensitiveEndings, func(ending string) bool { return strings.HasSuffix(letters, ending) })
}

// underSensitiveName returns the credential in value if the name has a sensitive ending, and otherwise "".
func underSensitiveName(name, value string) string {
	if !hasSensitiveEnding(name) || isQuantity(name, value) {
		return ""
	}
	// Drop a scheme such as "Bearer".
	scheme, afterScheme, found := strings.Cut(value, " ")
	if found && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		value = afterScheme
	}
	if len(value) < minNamedLength || !isLiteral(value) || pathStart().MatchString(value) {
		return ""
	}
	return value
}

// pathStart matches the start of a path: /, ~/, ./, ../ or a Windows drive.
var pathStart = lazy.Regexp(`^(~|\.\.?)?/|^[A-Za-z]:[\\/]`)

// isLiteral reports false for an empty value, a reference, and a placeholder such as <your-key>.
func isLiteral(value string) bool {
	return value != "" && !strings.Contains(value, "${") && !placeholder().MatchString(value)
}

var placeholder = lazy.Regexp(`(?i)^(<[a-z _-]+>|\[[a-z _-]+\]|` +
	`your[ _-][a-z _-]*(key|token|secret|password|here)|[a-z_-]+(key|token)[_-]here)$`)

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
