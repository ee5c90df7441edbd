package leaks

import (
	"bytes"
	"math"
	"slices"
)

const (
	minRandomLength   = 16
	maxRandomLength   = 512
	minPasswordLength = 6
)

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
	at := start + len(header) + 1
	at += len(leadingRun(text[at:], "_-", maxKeyLength))
	if at == len(text) || text[at] != '.' {
		return Leak{}, false
	}
	signature := leadingRun(text[at+1:], "_-", maxTokenLength)
	return Leak{start, at + 1 + len(signature), "a JSON web token", true}, len(signature) >= minSignature
}

func detectAuthorization(text []byte, _, end int) (Leak, bool) {
	if end == len(text) || text[end] != ' ' {
		return Leak{}, false
	}
	value := bytes.TrimRight(leadingRun(text[end+1:], "_-.+/=~", maxTokenLength), ".")
	return Leak{end + 1, end + 1 + len(value), "an authorization header", true}, len(value) >= 20 && looksRandom(value)
}

func detectURLPassword(text []byte, _, end int) (Leak, bool) {
	if !bytes.HasPrefix(text[end:], []byte("//")) {
		return Leak{}, false
	}
	end += len("//")
	authority := leadingRun(text[end:], "_-.:@!$&*+=~^#%", maxRandomLength)
	colon, at := bytes.IndexByte(authority, ':'), bytes.LastIndexByte(authority, '@')
	if colon < 0 || at-colon <= minPasswordLength {
		return Leak{}, false
	}
	return Leak{end + colon + 1, end + at, "a password in a URL", true}, isPassword(authority[colon+1 : at])
}

// placeholderPassword matches the stand-ins for a password in documentation and scripts: a variable, a printf verb,
// a row of stars, a port followed by a fragment, or a word such as "password".
var placeholderPassword = lazyRegexp(`^(?:\$|%[A-Za-z_]\w*%$|![A-Za-z_]\w*!$|%\d*\$?[sv]|[*#.]+$|\d+[#&]|__\w+__$|` +
	`[A-Z]+(?:_[A-Z]+)+\d?$|` +
	`(?i:(?:(?:my|the|some|new|user|admin|root|db|proxy|test|change|me|here|foo|bar|secret|p[a@]ss(?:w[o0]r?d)?|` +
	`pwd?|token)[-_.]?)+(?:\d{0,3}|1234|12345|123456)!?)$)`)

func isPassword(text []byte) bool {
	const minLetters = 12
	if placeholderPassword().Match(text) || isFillInText(text) {
		return false
	}
	// Documentation uses plain words, and a real password has other characters too.
	return bytes.ContainsAny(text, "0123456789!@#^&+=~") || len(text) >= minLetters && !looksLikeWords(text)
}

// detectAssignment finds the value in name = "value", where the cue is the end of the name.
func detectAssignment(text []byte, start, end int) (Leak, bool) {
	const maxOperatorLength, awsSecretLength = 8, 40
	operator := text[end:min(len(text), end+maxOperatorLength)]
	operator = operator[:len(operator)-len(bytes.TrimLeft(operator, "\"' :="))]
	if !bytes.ContainsAny(operator, ":=") {
		return Leak{}, false
	}
	at := end + len(operator)
	value := leadingRun(text[at:], "_-+/", maxRandomLength)
	if len(value) < minRandomLength {
		return Leak{}, false
	}
	name := text[max(0, start-16):end]
	certain := len(value) == awsSecretLength && bytes.HasSuffix(alphanumerics(name), []byte("secretaccesskey"))
	return Leak{at, at + len(value), "a random value with a secret's name", certain}, LooksLikeNamedSecret(name, value)
}

// LooksLikeNamedSecret reports whether a value looks random and has a name that suggests a secret.
func LooksLikeNamedSecret(name, value []byte) bool {
	if len(value) < minRandomLength || len(value) > maxRandomLength ||
		len(leadingRun(value, "_-+/=", maxRandomLength)) < len(value) {
		return false
	}
	name = alphanumerics(name)
	endsIn := func(ending string) bool { return bytes.HasSuffix(name, []byte(ending)) }
	return slices.ContainsFunc([]string{
		"token", "secret", "password", "passwd", "apikey", "accesskey", "secretkey", "accountkey",
	}, endsIn) &&
		!slices.ContainsFunc([]string{
			"pagetoken", "nexttoken", "progresstoken", "continuationtoken", "paginationtoken", "synctoken",
		}, endsIn) &&
		looksRandom(value)
}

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
