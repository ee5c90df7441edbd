package leaks

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	switchValue = pattern(`^(?i:true|false|none|null)$`)
	// settingValue matches a small number, a version, an IP address, a cloud's region, a locale, a mode and a time zone.
	settingValue = pattern(`^(?:\d{1,5}|v?\d{1,4}(?:\.\d{1,3}){1,3}(?::\d{1,5})?` +
		`|(?:[a-z]+-){0,2}[a-z]*(?:east|west|north|south|central)[a-z]*-?\d?(?:-?[a-f])?` +
		`|[a-z]{2}[-_][A-Z]{2}(?:\.UTF-8)?|(?i:utf-8|read[-_](?:only|write)|service_account)|(?:Africa|America|Asia|Australia|Europe|Pacific)/[A-Za-z_]+)$`)
	// location matches a URL with no user and no query, a path, and a host.
	location = pattern(`^(?:[a-z][a-z0-9+]*://[\w.:/-]+|(?:~|\.{1,2}|[A-Z]:)?[/\\][\w./\\ -]+|(?:[a-z0-9-]+\.)+[a-z]{2,8}(?::\d+)?|localhost:\d+)$`)
	oneWord  = pattern(`^(?:[A-Z]?[a-z]+|[A-Z]+)$`)
	secretly = pattern(`(?i)secret|pass|token|key|fake`)

	// namedBefore matches the text before a value that is given as a credential.
	namedBefore = pattern(`(?i)(?:(?:pass(?:word|wd|phrase)?|pwd|secret|token|(?:api|access|secret)[-_ ]?key|\bpin)["']?` +
		`(?: ?[=:] ?| is )|--password |\bbearer )["']?$`)
	userBefore = pattern(`://[^\s/:@]*:$`)
)

// IsOrdinary reports whether a value is a common word or a setting, which text may hold without giving anything away.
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
	case secretly().MatchString(value):
		return false
	}
	// An address with a random part may be all that is needed to get in.
	random := func(part string) bool { return len(part) > maxShort && !isCommonWord(part) && !isName([]byte(part)) }
	return location().MatchString(value) && !slices.ContainsFunc(parts, random)
}

// givenAsCredential reports whether the text around a word says that it is a password or the like.
func givenAsCredential(text []byte, start, end int) bool {
	const reach = 80
	before := text[max(0, start-reach):start]
	if end < len(text) && text[end] == '@' && userBefore().Match(before) {
		return true
	}
	return start > 0 && strings.IndexByte(`=: "'`, text[start-1]) >= 0 &&
		namedBefore().Match(before[max(0, len(before)-24):])
}
