package mask

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// minPart is the length from which a part of a value is hidden even if it could be a word.
	minPart = 2 * MinLength
	// minKey is the length from which the first half of a login may be a key, and not a user's name.
	minKey = 16
)

// quotableParts returns what a host may get out of a value, and then quote on its own.
func quotableParts(value string) []string {
	// A host drops the spaces and quotes around a header's text.
	trimmed := strings.Trim(value, ` "'`)
	// The last part is the secret one in "Bearer TOKEN" and in "USER:PASSWORD".
	last := trimmed[strings.LastIndexAny(trimmed, " :")+1:]
	// A host decodes what follows "Basic". A value that is no base64 gives a harmless part, or none.
	login, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(last, "="))
	parts := slices.DeleteFunc([]string{last, string(login), string(unescape(nil, []byte(value)))},
		func(part string) bool { return len(part) < minPart })
	if len(trimmed) >= MinLength {
		parts = append(parts, trimmed)
	}
	parts = slices.Concat(parts, secretHalves(trimmed), secretHalves(string(login)))
	for _, part := range parts {
		if isText(part) {
			parts = append(parts, asLatin1(part))
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// secretHalves returns the halves of "USER:PASSWORD" that may be secret. Many services take a key in the place of the
// user, beside a fixed password or none. A user's name is left out, because it comes up in many replies.
func secretHalves(login string) (halves []string) {
	user, password, isLogin := strings.Cut(login, ":")
	if !isLogin || !isText(login) {
		return nil
	}
	if len(password) >= minPart || len(password) >= MinLength && !couldBeWords(password) {
		halves = append(halves, password)
	}
	couldBeFixed := len(password) < minPart || couldBeWords(password)
	if couldBeFixed && len(user) >= minKey && !couldBeWords(user) && !strings.Contains(user, "@") {
		halves = append(halves, user)
	}
	return halves
}

func isText(data string) bool {
	return utf8.ValidString(data) && !strings.ContainsFunc(data, unicode.IsControl)
}

// asLatin1 returns what a text becomes at a host that takes each byte of a header for a character, as many do.
func asLatin1(text string) string {
	var characters []rune
	for _, b := range []byte(text) {
		characters = append(characters, rune(b))
	}
	return string(characters)
}

// placeholderOf returns the piece of a placeholder that stands for a part of its value, or "" if there is none.
func placeholderOf(part, value, placeholder string) string {
	start := strings.LastIndex(value, part)
	if len(placeholder) != len(value) || start < 0 {
		return ""
	}
	return placeholder[start : start+len(part)]
}
