package leaks

import (
	"bytes"
	"math"
	"slices"

	"mcpm/spec/lazy"
)

const (
	minRandomLength   = 16
	maxRandomLength   = 512
	minPasswordLength = 6
)

// detectWebToken finds a JSON web token: three base64 parts, of which the first two start with "eyJ", the encoding of
// an object's opening.
func detectWebToken(text []byte, start, _ int) (Leak, bool) {
	const minHeader, minSignature = 10, 16
	if start > 0 && (text[start-1] == '-' || text[start-1] == '_') {
		return Leak{}, false
	}
	header := leadingRun(text[start:], "_-", maxRandomLength)
	if len(header) < minHeader || !bytes.HasPrefix(header, []byte("eyJ")) ||
		!bytes.HasPrefix(text[start+len(header):], []byte(".eyJ")) {
		return Leak{}, false
	}
	offset := start + len(header) + 1
	offset += len(leadingRun(text[offset:], "_-", maxKeyLength))
	if offset == len(text) || text[offset] != '.' {
		return Leak{}, false
	}
	signature := leadingRun(text[offset+1:], "_-", maxTokenLength)
	return Leak{start, offset + 1 + len(signature), "a JSON web token", true}, len(signature) >= minSignature
}

// detectAuthorization finds the random value after "Bearer" or "Authorization: Basic".
func detectAuthorization(text []byte, _, end int) (Leak, bool) {
	const minLength = 20
	if end == len(text) || text[end] != ' ' {
		return Leak{}, false
	}
	value := bytes.TrimRight(leadingRun(text[end+1:], "_-.+/=~", maxTokenLength), ".")
	leak := Leak{end + 1, end + 1 + len(value), "an authorization header", true}
	return leak, len(value) >= minLength && looksRandom(value)
}

// detectURLPassword finds the password in scheme://user:password@host.
func detectURLPassword(text []byte, _, end int) (Leak, bool) {
	if !bytes.HasPrefix(text[end:], []byte("//")) {
		return Leak{}, false
	}
	end += len("//")
	authority := leadingRun(text[end:], "_-.:@!$&*+=~^#%", maxRandomLength)
	colon, atSign := bytes.IndexByte(authority, ':'), bytes.LastIndexByte(authority, '@')
	if colon < 0 || atSign-colon <= minPasswordLength {
		return Leak{}, false
	}
	return Leak{end + colon + 1, end + atSign, "a password in a URL", true}, isPassword(authority[colon+1 : atSign])
}

// placeholderPassword matches the stand-ins for a password in documentation and scripts: a variable, a printf verb,
// a row of stars, a port followed by a fragment, or a word such as "password".
var placeholderPassword = lazy.Regexp(`^(?:\$|%[A-Za-z_]\w*%$|![A-Za-z_]\w*!$|%\d*\$?[sv]|[*#.]+$|\d+[#&]|__\w+__$|` +
	`[A-Z]+(?:_[A-Z]+)+\d?$|` +
	`(?i:(?:(?:my|the|some|new|user|admin|root|db|proxy|test|change|me|here|foo|bar|secret|p[a@]ss(?:w[o0]r?d)?|` +
	`pwd?|token)[-_.]?)+(?:\d{0,3}|1234|12345|123456)!?)$)`)

// isPassword reports whether the password in a URL looks real, rather than like a stand-in.
func isPassword(text []byte) bool {
	const minLetters = 12
	if placeholderPassword().Match(text) || isFillInText(text) {
		return false
	}
	// Documentation uses plain words, and a real password has other characters too.
	return bytes.ContainsAny(text, "0123456789!@#^&+=~") || len(text) >= minLetters && !looksLikeWords(text)
}

// detectAssignment finds the value in name = "value". text[start:end] is the end of the name, such as "token".
func detectAssignment(text []byte, start, end int) (Leak, bool) {
	const maxOperatorLength, maxNamePrefix, awsSecretLength = 8, 16, 40
	operator := text[end:min(len(text), end+maxOperatorLength)]
	operator = operator[:len(operator)-len(bytes.TrimLeft(operator, "\"' :="))]
	if !bytes.ContainsAny(operator, ":=") {
		return Leak{}, false
	}
	valueStart := end + len(operator)
	value := leadingRun(text[valueStart:], "_-+/", maxRandomLength)
	if len(value) < minRandomLength {
		return Leak{}, false
	}
	name := text[max(0, start-maxNamePrefix):end]
	certain := len(value) == awsSecretLength && bytes.HasSuffix(alphanumerics(name), []byte("secretaccesskey"))
	leak := Leak{valueStart, valueStart + len(value), "a random value with a secret's name", certain}
	return leak, LooksLikeNamedSecret(name, value)
}

// LooksLikeNamedSecret reports whether a value looks random and has a name that suggests a secret.
func LooksLikeNamedSecret(name, value []byte) bool {
	if len(value) < minRandomLength || len(value) > maxRandomLength ||
		len(leadingRun(value, "_-+/=", maxRandomLength)) < len(value) {
		return false
	}
	name = alphanumerics(name)
	endsIn := func(ending string) bool { return bytes.HasSuffix(name, []byte(ending)) }
	// The tokens in the second list only mark a position in a list or a task, and are not secret.
	return slices.ContainsFunc([]string{
		"token", "secret", "password", "passwd", "apikey", "accesskey", "secretkey", "accountkey",
	}, endsIn) &&
		!slices.ContainsFunc([]string{
			"pagetoken", "nexttoken", "progresstoken", "continuationtoken", "paginationtoken", "synctoken",
		}, endsIn) &&
		looksRandom(value)
}

// alphanumerics returns a name's letters and digits, in lower case.
func alphanumerics(name []byte) []byte {
	return slices.DeleteFunc(bytes.ToLower(name), func(b byte) bool { return !isAlphanumeric(b) })
}

// looksRandom reports whether a value has high entropy, and alternates between digits and letters more than
// identifiers do.
func looksRandom(value []byte) bool {
	const minBits, minTransitions = 3.2, 4
	value = value[:min(len(value), maxRandomLength)]
	var counts [128]uint16
	transitions := 0
	for i, b := range value {
		counts[b&127]++
		if i > 0 && isDigit(b) != isDigit(value[i-1]) {
			transitions++
		}
	}
	if transitions < minTransitions || isPlaceholder(value) {
		return false
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(value))
			bits -= share * math.Log2(share)
		}
	}
	return bits >= minBits
}
