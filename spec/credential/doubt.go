package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var (
	connectionName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^a-z])(dsn|webhook|conn(ection)?(_?str(ing)?)?|` +
			`(database|db|postgres(ql)?|pg|mysql|mongo(db)?|redis|amqp|webhook)_?(url|uri))$`)
	})
	// ordinary is a package with its version, an e-mail address, or a file's or a host's name.
	ordinary = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\w@/.-]+@([~^v]?\d\d?(\.[\w.-]+)?|\d+\.[\w.-]+|latest|next|sha256:\w+)$|` +
			`^[\w@/\\.:+-]+\.[a-z]\w{0,7}(:\d+)?(/[\w/.:-]*)?$|^[A-Za-z]:[\\/]`)
	})
)

// Possible is [Inline] for a value that was never shared. It also returns
// whatever might be a credential, since a mistake would publish it.
func Possible(name, value string) string {
	if found := Inline(name, value); found != "" {
		return found
	}
	if strings.Contains(value, "://") || strings.ContainsAny(value, ` "`) {
		return possibleInside(value)
	}
	if !isLiteral(value) || clientReference().MatchString(value) || isNamedSetting(name, value) {
		return ""
	}
	if (loginName().MatchString(name) || pinName().MatchString(name)) && isNumber(value) &&
		!switchValue().MatchString(value) {
		return value
	}
	if IsSetting(name, value) && !isUnreadable(value) || isPath(value) || ordinary().MatchString(value) {
		return ""
	}
	return possibleWord(name, value)
}

// possibleWord judges a value that has no spaces and is no path.
func possibleWord(name, value string) string {
	inner, given, assigns := strings.Cut(value, "=")
	switch {
	case assigns && isName(inner) && strings.Trim(given, "=") != "":
		return possibleInside(value)
	case strings.HasPrefix(value, "-"):
		return ""
	case passwordMention().MatchString(name), Named(name) && isMoreThanAWord(value):
		return value
	case phraseName().MatchString(name) && strings.Count(value, "-") >= 2:
		return value
	case isUnreadable(value) && !isCompound(value):
		return value
	}
	return ""
}

// Likely reports whether what [Possible] found in a value should also be kept out of
// a server's results. The rest may as well be the id of a page, which the model has to see.
func Likely(name, value, found string) bool {
	if Inline(name, value) != "" {
		return true
	}
	return guardedName().MatchString(name) && (!isWords(found) || Named(name) && isMoreThanAWord(found))
}

// isNamedSetting trusts a name's ending, unless the rest of the name and the value both look like a credential's.
func isNamedSetting(name, value string) bool {
	if lookupKeyName().MatchString(name) {
		return isWords(value)
	}
	mayBeKey := guardedName().MatchString(name) || hintingName().MatchString(name)
	return namesSetting(name) && (!mayBeKey || isWords(value) || !isUnreadable(value))
}

// possibleInside looks at each named value in a text, and at the segments of a URL's path.
func possibleInside(text string) string {
	for _, pair := range pairs() {
		for _, match := range pair.FindAllStringSubmatch(text, -1) {
			name, value := strings.TrimRight(match[1], " ="), match[2]
			isOneWord := isLiteral(value) && !strings.ContainsAny(value, `/\ `)
			if !isNamedSetting(name, value) && isOneWord && !ordinary().MatchString(value) && isUnreadable(value) {
				return value
			}
		}
	}
	_, address, _ := strings.Cut(text, "://")
	address, _, _ = strings.Cut(address, "?")
	for _, segment := range strings.Split(address, "/")[1:] {
		looksRandom := isRandom(segment, minRandomLength) && isUnreadable(segment) && !isCompound(segment) ||
			isScrambled(segment)
		if isLiteral(segment) && looksRandom && !atCommit().MatchString(segment) && !ordinary().MatchString(segment) {
			return segment
		}
	}
	return ""
}

// isCompound is for several words, as in mcp/context7. One word with a number may well be a password.
func isCompound(value string) bool {
	return strings.ContainsAny(strings.Trim(value, wordSeparators), wordSeparators) && isWords(value)
}

// isUnreadable reports whether a value is something other than words, numbers and versions.
func isUnreadable(value string) bool {
	const shortest = 7
	if len(value) < shortest {
		return false
	}
	value = strings.ReplaceAll(value, "%20", " ")
	if strings.ContainsAny(value, "!#%&@$") && strings.ContainsFunc(value, unicode.IsLetter) &&
		strings.IndexAny(value, "@$#%") != 0 {
		return true
	}
	return slices.ContainsFunc(alphanumericParts(value), func(part string) bool {
		isSize := count(part, unicode.IsLetter) < 3 && len(part) < 12 // As in 1920x1080.
		return isRandom(part, shortest) && !isSize && !strings.HasPrefix(part, "python")
	})
}

// isMoreThanAWord is false for a value such as created_at, which a name such as SORT_KEY is given.
func isMoreThanAWord(value string) bool {
	return isRandom(value, 1) || len(value) >= minNamedLength && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz_-") != ""
}
