package credential

import (
	"slices"
	"strings"
	"unicode"

	"mcpm/spec/lazy"
)

// minKeyLength is the shortest random text that counts as a key without any hint from its name.
const minKeyLength = 20

// identifierPrefixes start random-looking IDs that name something but give no access to it.
var identifierPrefixes = []string{
	"sha", "sha1", "sha256", "sha384", "sha512", "md5", "commit", "rev", "git", "build", "main", "nightly", "id",
	"org", "proj", "prj", "project", "team", "user", "acct", "account", "app", "ws", "workspace", "env", "db",
	"asst", "vs", "file", "thread", "cus", "price", "prod",
}

var (
	// keyCharacters matches the alphabets of keys: URL-safe text, which may follow a number and a colon, or base64.
	keyCharacters = lazy.Regexp(`^(\d+:)?[\w.~-]+=*$|^[A-Za-z0-9+/]{32,}=*$`)
	// hostOrFile matches the last label of a host name, or a file's extension.
	hostOrFile = lazy.Regexp(`\.[a-z][a-z0-9]{0,7}$`)
	// prefixedID matches a UUID after a prefix that marks it as a key, such as sk- or token_.
	prefixedID = lazy.Regexp(`(?i)^\w*(sk|key|pat|token|secret|api)[_-][0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// firstKey returns the first word that looks like a key of any vendor. It skips a word that follows a name such as
// --commit, which says that the value is no credential.
func firstKey(words []string) string {
	for i, word := range words {
		word = strings.Trim(word, `"',;`)
		if looksLikeKey(word) && (i == 0 || !describingName().MatchString(words[i-1])) {
			return word
		}
	}
	return ""
}

// looksLikeKey recognises two shapes: a random mix of upper and lower case, and a vendor's prefix before a random
// part. Bare hexadecimal does not count, because it could just as well be a commit.
func looksLikeKey(word string) bool {
	if len(word) < minKeyLength || !keyCharacters().MatchString(word) || hostOrFile().MatchString(word) {
		return false
	}
	parts := alphanumericParts(word)
	if len(parts) == 0 || strings.HasPrefix(word, "0x") ||
		slices.Contains(identifierPrefixes, strings.ToLower(parts[0])) {
		return false
	}
	if isScrambled(strings.Join(parts, "")) || prefixedID().MatchString(word) {
		return true
	}
	// The first part may be a vendor's prefix, so one of the others must be random. Letters and digits that alternate
	// only a few times are more likely a name with a version.
	return !strings.Contains(word, "/") && slices.ContainsFunc(parts[1:], func(part string) bool {
		return isScrambled(part) ||
			isRandom(part, minKeyLength) && (isHexadecimal(part) || countTransitions(part, unicode.IsDigit) >= 4)
	})
}

// isScrambled reports whether text mixes upper and lower case at random. To rule out camel case, a quarter of the
// characters must be capitals, and the case must change at every fourth character on average. Text without a digit
// needs more than a third of capitals.
func isScrambled(text string) bool {
	capitals := countRunes(text, unicode.IsUpper)
	return len(text) >= minKeyLength && 4*capitals >= len(text) && countRunes(text, unicode.IsLower) >= 3 &&
		4*countTransitions(text, unicode.IsUpper) >= len(text) &&
		(strings.ContainsFunc(text, unicode.IsDigit) || 3*capitals > len(text))
}

func isHexadecimal(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func alphanumericParts(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isAlphanumeric(r) })
}

func countRunes(text string, inClass func(rune) bool) (n int) {
	for _, r := range text {
		if inClass(r) {
			n++
		}
	}
	return n
}

// countTransitions counts how often the text enters or leaves a class of characters.
func countTransitions(text string, inClass func(rune) bool) (n int) {
	for i := 1; i < len(text); i++ {
		if inClass(rune(text[i-1])) != inClass(rune(text[i])) {
			n++
		}
	}
	return n
}
