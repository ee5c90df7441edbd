package leaks

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"mcpm/spec/lazy"
)

const (
	// MinSecret is the length of the shortest value that is searched for. Shorter values would match everywhere.
	MinSecret = 4
	// A value shorter than minUniqueLength, or a word shorter than minUniqueWordLength, could occur by chance.
	minUniqueLength     = 8
	minUniqueWordLength = 12
	// Long values are searched for in pieces of this length, so that a match never needs distant text.
	pieceLength = 128
)

// Secret is a known value to search for.
type Secret struct {
	value []byte
	// rareIndex is the index of the value's least common byte. Searching for that byte first is fastest.
	rareIndex int
	// Common is true if ordinary text could contain the value by chance. The secret is then reported only as a whole
	// word.
	Common bool
	// ordinary is true for a common word or setting, which is reported only where the text presents it as a credential.
	ordinary bool
}

// Secrets prepares values for searching. Each line of a multi-line value also becomes a Secret.
func Secrets(values []string) (secrets []Secret) {
	for _, value := range values {
		value = strings.TrimSpace(value)
		if len(value) >= MinSecret && !booleanValue().MatchString(value) {
			onlyLetters := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
			secrets = append(secrets,
				newSecret(value, len(value) < minUniqueLength || onlyLetters && len(value) < minUniqueWordLength))
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if line != value && len(line) >= minUniqueLength && !isPublicLine(line) {
				secrets = append(secrets, newSecret(line, len(line) < minUniqueWordLength))
			}
		}
	}
	return secrets
}

// isPublicLine reports whether a line of a secret file is harmless: a PEM header, or an ordinary setting.
func isPublicLine(line string) bool {
	setting := settingLine().FindStringSubmatch(line)
	return strings.HasPrefix(line, "-----") ||
		setting != nil && !secretWord().MatchString(setting[1]) && IsOrdinary(setting[2])
}

// settingLine matches a line such as name = value, and captures the name and the value.
var settingLine = lazy.Regexp(`^"?([\w.-]+)"? ?[:=] ?"?([^"]+?)"?,?$`)

// newSecret prepares one value. common is true if the value is short enough to occur by chance.
func newSecret(value string, common bool) Secret {
	// This lists bytes from the most to the least common. A byte that it lacks has index -1, which is the largest uint.
	const commonFirst = " etaoinsrlcdumhpf\n\t.,\"()/_-gbwyv=:kx012ETASRINC3456789"
	rarity := func(i int) uint { return uint(strings.IndexByte(commonFirst, value[i])) }
	ordinary := IsOrdinary(value)
	s := Secret{value: []byte(value), Common: common || ordinary, ordinary: ordinary}
	for i := range len(value) - MinSecret + 1 {
		if rarity(i) > rarity(s.rareIndex) {
			s.rareIndex = i
		}
	}
	return s
}

// Find calls found for each exact occurrence of the secret that [Secret.RevealedAt] accepts.
func (s Secret) Find(text []byte, found func(start, end int)) {
	for offset := 0; offset+len(s.value) <= len(text); offset++ {
		next := bytes.Index(text[offset+s.rareIndex:], s.value[s.rareIndex:])
		if next < 0 {
			return
		}
		offset += next
		if bytes.HasPrefix(text[offset:], s.value) && s.RevealedAt(text, offset, offset+len(s.value)) {
			found(offset, offset+len(s.value))
			offset += len(s.value) - 1
		}
	}
}

// RevealedAt reports whether the occurrence at text[start:end] reveals the secret, instead of being a coincidence.
func (s Secret) RevealedAt(text []byte, start, end int) bool {
	return !s.Common || IsWord(text, start, end) && (!s.ordinary || givenAsCredential(text, start, end))
}

// IsWord reports whether text[start:end] has no letter or digit directly before or after it.
func IsWord(text []byte, start, end int) bool {
	return (start == 0 || !isAlphanumeric(text[start-1])) && (end == len(text) || !isAlphanumeric(text[end]))
}

// Spellings returns search terms for the secret as it is, and with spaces encoded as in an HTML form.
func (s Secret) Spellings() []string {
	return splitIntoPieces(string(s.value), strings.ReplaceAll(string(s.value), " ", "+"))
}

// Encodings returns search terms for the secret in hex, and in base64 at each alignment that it can have in a
// longer text.
func (s Secret) Encodings() []string {
	if s.ordinary {
		return nil
	}
	inHex := hex.EncodeToString(s.value)
	encodings := []string{inHex, strings.ToUpper(inHex)}
	for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		encodings = append(encodings, alphabet.WithPadding('=').EncodeToString(s.value))
		for offset := range 3 {
			shifted := append(make([]byte, offset), s.value...)
			// Drop the characters at both ends, which also depend on the neighbouring bytes.
			encodings = append(encodings, alphabet.EncodeToString(shifted)[(offset*8+5)/6:len(shifted)*8/6])
		}
	}
	return splitIntoPieces(slices.DeleteFunc(encodings, func(text string) bool { return len(text) < minUniqueLength })...)
}

// splitIntoPieces cuts texts into distinct pieces of at most pieceLength bytes. A text's last piece overlaps the one
// before it, so that no piece is short enough to match by chance.
func splitIntoPieces(texts ...string) (pieces []string) {
	for _, text := range texts {
		for offset := 0; offset+pieceLength < len(text); offset += pieceLength {
			pieces = append(pieces, text[offset:offset+pieceLength])
		}
		pieces = append(pieces, text[max(0, len(text)-pieceLength):])
	}
	slices.Sort(pieces)
	return slices.Compact(pieces)
}
