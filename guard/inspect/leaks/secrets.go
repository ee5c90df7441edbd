package leaks

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"
)

const (
	// MinSecret is the length below which a value is not looked for: it would be found everywhere.
	MinSecret   = 4
	minDistinct = 8
	minWordy    = 12
	// Long spellings are sought in pieces, so that none depends on what is far from it.
	pieceLength = 128
)

// A Secret is a value that is known exactly.
type Secret struct {
	value []byte
	// rare is where a search starts: at the byte that text is least likely to hold.
	rare int
	// Common is set if ordinary text could hold it by chance. It then counts only as a whole word.
	Common bool
	// ordinary is set for a common word or a setting, which counts only where it is given as a credential.
	ordinary bool
}

// Secrets returns the values, and the lines of those that have several.
func Secrets(values []string) (secrets []Secret) {
	for _, value := range values {
		value = strings.TrimSpace(value)
		if len(value) >= MinSecret && !switchValue().MatchString(value) {
			wordy := !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
			secrets = append(secrets, newSecret(value, len(value) < minDistinct || wordy && len(value) < minWordy))
		}
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if line != value && len(line) >= minDistinct && !isPublicLine(line) {
				secrets = append(secrets, newSecret(line, len(line) < minWordy))
			}
		}
	}
	return secrets
}

// isPublicLine reports whether a line of a secret file is a PEM header, or gives a setting a value.
func isPublicLine(line string) bool {
	setting := settingLine().FindStringSubmatch(line)
	return strings.HasPrefix(line, "-----") ||
		setting != nil && !secretly().MatchString(setting[1]) && IsOrdinary(setting[2])
}

var settingLine = pattern(`^"?([\w.-]+)"? ?[:=] ?"?([^"]+?)"?,?$`)

func newSecret(value string, common bool) Secret {
	const commonFirst = " etaoinsrlcdumhpf\n\t.,\"()/_-gbwyv=:kx012ETASRINC3456789"
	rarity := func(i int) uint { return uint(strings.IndexByte(commonFirst, value[i])) }
	ordinary := IsOrdinary(value)
	s := Secret{value: []byte(value), Common: common || ordinary, ordinary: ordinary}
	for i := range len(value) - MinSecret + 1 {
		if rarity(i) > rarity(s.rare) {
			s.rare = i
		}
	}
	return s
}

// Find calls found wherever the secret stands as it is.
func (s Secret) Find(text []byte, found func(start, end int)) {
	for at := 0; at+len(s.value) <= len(text); at++ {
		next := bytes.Index(text[at+s.rare:], s.value[s.rare:])
		if next < 0 {
			return
		}
		at += next
		if bytes.HasPrefix(text[at:], s.value) && s.CountsAt(text, at, at+len(s.value)) {
			found(at, at+len(s.value))
			at += len(s.value) - 1
		}
	}
}

// CountsAt reports whether a part of a text that spells the secret gives it away.
func (s Secret) CountsAt(text []byte, start, end int) bool {
	return !s.Common || IsWord(text, start, end) && (!s.ordinary || givenAsCredential(text, start, end))
}

// IsWord reports whether no letter or digit touches a part of a text.
func IsWord(text []byte, start, end int) bool {
	return (start == 0 || !isAlphanumeric(text[start-1])) && (end == len(text) || !isAlphanumeric(text[end]))
}

// Spellings returns the secret itself, also as a form would send it.
func (s Secret) Spellings() []string {
	return pieces(string(s.value), strings.ReplaceAll(string(s.value), " ", "+"))
}

// Encodings returns the secret in hex, and in base64 at each offset that it may have in a longer text.
func (s Secret) Encodings() []string {
	if s.ordinary {
		return nil
	}
	inHex := hex.EncodeToString(s.value)
	all := []string{inHex, strings.ToUpper(inHex)}
	for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		all = append(all, alphabet.WithPadding('=').EncodeToString(s.value))
		for offset := range 3 {
			shifted := append(make([]byte, offset), s.value...)
			// The characters at both ends depend on the neighbours too.
			all = append(all, alphabet.EncodeToString(shifted)[(offset*8+5)/6:len(shifted)*8/6])
		}
	}
	return pieces(slices.DeleteFunc(all, func(text string) bool { return len(text) < minDistinct })...)
}

func pieces(texts ...string) (all []string) {
	for _, text := range texts {
		for at := 0; at+pieceLength < len(text); at += pieceLength {
			all = append(all, text[at:at+pieceLength])
		}
		all = append(all, text[max(0, len(text)-pieceLength):])
	}
	slices.Sort(all)
	return slices.Compact(all)
}
