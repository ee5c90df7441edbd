package credential

import (
	"slices"
	"strings"
	"unicode"

	"mcpm/spec/lazy"
)

var (
	// connectionName matches a name such as DATABASE_URL, whose value often includes a password.
	connectionName = lazy.Regexp(`(?i)(^|[^a-z])(dsn|webhook|conn(ection)?(_?str(ing)?)?|` +
		`(database|db|postgres(ql)?|pg|mysql|mongo(db)?|redis|amqp|webhook)_?(url|uri))$`)
	// harmlessValue matches a package with its version, an e-mail address, a file name or a host name.
	harmlessValue = lazy.Regexp(`^[\w@/.-]+@([~^v]?\d\d?(\.[\w.-]+)?|\d+\.[\w.-]+|latest|next|sha256:\w+)$|` +
		`^[\w@/\\.:+-]+\.[a-z]\w{0,7}(:\d+)?(/[\w/.:-]*)?$|^[A-Za-z]:[\\/]`)
)

// Possible returns the part of a named value that might be a credential, or "". It finds what [Inline] does, and less
// certain cases too. Use it for a private value that is about to be shared, where a miss would publish the credential.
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
	// A number can be a password, except for 0 and 1, which are switches.
	if (loginName().MatchString(name) || pinName().MatchString(name)) && isNumber(value) &&
		!switchValue().MatchString(value) {
		return value
	}
	if IsSetting(name, value) && !hasRandomPart(value) || isPath(value) || harmlessValue().MatchString(value) {
		return ""
	}
	return possibleWord(name, value)
}

// possibleWord is the part of [Possible] for a value that has no spaces and is not a path.
func possibleWord(name, value string) string {
	innerName, innerValue, assigns := strings.Cut(value, "=")
	switch {
	case assigns && isName(innerName) && strings.Trim(innerValue, "=") != "":
		return possibleInside(value)
	case strings.HasPrefix(value, "-"):
		return ""
	case passwordMention().MatchString(name), IsCredentialName(name) && isMoreThanAWord(value):
		return value
	case phraseName().MatchString(name) && strings.Count(value, "-") >= 2:
		return value // This may be a passphrase of three or more words.
	case hasRandomPart(value) && !isCompound(value):
		return value
	}
	return ""
}

// Likely reports whether found, a result of [Possible], is so likely a credential that it should also be redacted
// from a server's results. A less certain match could be harmless, such as a page ID that the model needs to see.
func Likely(name, value, found string) bool {
	if Inline(name, value) != "" {
		return true
	}
	return sensitiveWordName().MatchString(name) &&
		(!looksLikeWords(found) || IsCredentialName(name) && isMoreThanAWord(found))
}

// isNamedSetting reports whether the name's ending marks the value as a setting. The ending is overruled if both
// the rest of the name and the value look like a credential's.
func isNamedSetting(name, value string) bool {
	if lookupKeyName().MatchString(name) {
		return looksLikeWords(value)
	}
	mayBeKey := sensitiveWordName().MatchString(name) || keyHintName().MatchString(name)
	return namesSetting(name) && (!mayBeKey || looksLikeWords(value) || !hasRandomPart(value))
}

// possibleInside is the part of [Possible] that checks each named value in a text, and each segment of a URL's path.
func possibleInside(text string) string {
	for _, pair := range pairPatterns() {
		for _, match := range pair.FindAllStringSubmatch(text, -1) {
			name, value := strings.TrimRight(match[1], " ="), match[2]
			isOneWord := isLiteral(value) && !strings.ContainsAny(value, `/\ `)
			if !isNamedSetting(name, value) && isOneWord && !harmlessValue().MatchString(value) && hasRandomPart(value) {
				return value
			}
		}
	}
	_, address, _ := strings.Cut(text, "://")
	address, _, _ = strings.Cut(address, "?")
	for _, segment := range strings.Split(address, "/")[1:] {
		looksRandom := isRandom(segment, minRandomLength) && hasRandomPart(segment) && !isCompound(segment) ||
			isScrambled(segment)
		if isLiteral(segment) && looksRandom && !commitSuffix().MatchString(segment) &&
			!harmlessValue().MatchString(segment) {
			return segment
		}
	}
	return ""
}

// isCompound reports whether value is several words, as in mcp/context7. A single word with a number could be a
// password.
func isCompound(value string) bool {
	return strings.ContainsAny(strings.Trim(value, wordSeparators), wordSeparators) && looksLikeWords(value)
}

// hasRandomPart reports whether a value contains something other than words, numbers and versions.
func hasRandomPart(value string) bool {
	const shortest = 7
	if len(value) < shortest {
		return false
	}
	value = strings.ReplaceAll(value, "%20", " ")
	// Passwords mix letters with signs. A sign at the start marks a scope, a variable or a channel instead.
	if strings.ContainsAny(value, "!#%&@$") && strings.ContainsFunc(value, unicode.IsLetter) &&
		strings.IndexAny(value, "@$#%") != 0 {
		return true
	}
	return slices.ContainsFunc(alphanumericParts(value), func(part string) bool {
		isSize := countRunes(part, unicode.IsLetter) < 3 && len(part) < 12 // As in 1920x1080.
		return isRandom(part, shortest) && !isSize && !strings.HasPrefix(part, "python")
	})
}

// isMoreThanAWord reports false for a plain word such as created_at, which is a typical value for a name like SORT_KEY.
func isMoreThanAWord(value string) bool {
	return isRandom(value, 1) || len(value) >= minNamedLength && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz_-") != ""
}
