package leaks

import (
	"slices"
	"strings"

	"mcpm/spec/lazy"
)

var (
	booleanValue = lazy.Regexp(`^(?i:true|false|none|null)$`)
	// settingValue matches a small number, a version, an IP address, a cloud region, a locale, a mode or a time zone.
	settingValue = lazy.Regexp(`^(?:\d{1,5}|v?\d{1,4}(?:\.\d{1,3}){1,3}(?::\d{1,5})?` +
		`|(?:[a-z]+-){0,2}[a-z]*(?:east|west|north|south|central)[a-z]*-?\d?(?:-?[a-f])?` +
		`|[a-z]{2}[-_][A-Z]{2}(?:\.UTF-8)?|(?i:utf-8|read[-_](?:only|write)|service_account)|(?:Africa|America|Asia|` +
		`Australia|Europe|Pacific)/[A-Za-z_]+)$`)
	// location matches a path, a host, or a URL that has no user and no query.
	location = lazy.Regexp(`^(?:[a-z][a-z0-9+]*://[\w.:/-]+|(?:~|\.{1,2}|[A-Z]:)?[/\\][\w./\\ -]+|` +
		`(?:[a-z0-9-]+\.)+[a-z]{2,8}(?::\d+)?|localhost:\d+)$`)
	// oneWord matches a single word, and secretWord matches a text that mentions a secret.
	oneWord    = lazy.Regexp(`^(?:[A-Z]?[a-z]+|[A-Z]+)$`)
	secretWord = lazy.Regexp(`(?i)secret|pass|token|key|fake`)

	// credentialPrefix matches the text, such as "password=", that introduces a credential.
	credentialPrefix = lazy.Regexp(`(?i)(?:(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|access|secret)[-_ ]?key|` +
		`\bpin)["']?` +
		`(?: ?[=:] ?| is )|--password |\bbearer )["']?$`)
	// urlUserPrefix matches the part of a URL that comes just before its password.
	urlUserPrefix = lazy.Regexp(`://[^\s/:@]*:$`)
)

// IsOrdinary reports whether a value is a common word or setting, which can appear in text without revealing anything.
func IsOrdinary(value string) bool {
	const maxShort, maxLength = 5, 256
	if len(value) > maxLength {
		return false
	}
	parts := strings.FieldsFunc(value, func(r rune) bool { return r > '~' || !isAlphanumeric(byte(r)) })
	switch {
	case settingValue().MatchString(value), value == "neo4j":
		return true
	case oneWord().MatchString(value):
		return isCommonWord(value)
	case secretWord().MatchString(value):
		return false
	}
	// A URL with a random part, such as a webhook's, may be a credential in itself.
	isRandom := func(p string) bool { return len(p) > maxShort && !isCommonWord(p) && !looksLikeWords([]byte(p)) }
	return location().MatchString(value) && !slices.ContainsFunc(parts, isRandom)
}

// givenAsCredential reports whether the text around a word presents it as a password or a similar credential.
func givenAsCredential(text []byte, start, end int) bool {
	const maxURLPrefix, maxNamePrefix = 80, 24
	before := text[max(0, start-maxURLPrefix):start]
	if end < len(text) && text[end] == '@' && urlUserPrefix().Match(before) {
		return true
	}
	return start > 0 && strings.IndexByte(`=: "'`, text[start-1]) >= 0 &&
		credentialPrefix().Match(before[max(0, len(before)-maxNamePrefix):])
}
