package fold

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// firstCJK is the first code point of the Chinese, Japanese and Korean scripts.
const firstCJK = 0x2E80

// lookAlikes lists pairs of a character and the plain character that it is folded (normalised) to. The word lists of
// package phrases are folded in the same way, so Russian text still matches Russian terms.
const lookAlikes = `аa вb еe кk мm нh оo рp сc тt уy хx іi јj ѕs ԁd ԛq ԝw һh ӏl ѵv ԍg ` +
	`үy αa βb γy εe ηn ιi κk νv οo ρp τt υu χx ωw ϲc ϳj ΗH ΜM ΝN ΥY ΖZ ` +
	`ıi ȷj ɑa ɡg ɩi ɪi łl øo đd ħh ɴn ʀr ʏy ʙb ʜh ʟl ɢg ᴀa ᴄc ᴅd ᴇe ꜰf ` +
	`ᴊj ᴋk ᴍm ᴏo ᴘp ꜱs ᴛt ᴜu ᴠv ᴡw ᴢz օo ոn սu հh ցg զq ᎪA ᏴB ᏟC ᎬE ᎻH ` +
	`ᎫJ ᏦK ᏞL ᎷM ᏢP ᏚS ᎢT ᎳW ᏃZ ‘' ’' ʼ' “" ”" „" «" »" 「" 」" 『" 』" ‐- ` +
	`–- −- 、, ،, ىي یي کك ةه `

// foldedRune is a cache entry. text[:size] is the folded form of the character from.
type foldedRune struct {
	from rune
	size uint8
	text [11]byte
}

// runeCache avoids repeated lookups in the Unicode tables. A small cache is enough, because a text uses few
// distinct characters.
type runeCache [2048]foldedRune

func (cache *runeCache) fold(c rune) *foldedRune {
	slot := &cache[uint(c)%uint(len(cache))]
	if slot.from != c {
		slot.from = c
		slot.size = uint8(copy(slot.text[:], foldRune(slot.text[:0], c)))
	}
	return slot
}

// foldRune appends the folded form of a character to out. It appends nothing for an invisible character.
func foldRune(out []byte, c rune) []byte {
	const negativeCircled, negativeSquared, letters = 0x1F150, 0x1F170, 26
	switch {
	case c == '。' || c == '！' || c == '？' || c == '।' || c == '؟':
		return append(out, ". "...)
	case c == 'ß':
		return append(out, "ss"...)
	case c >= negativeCircled && c < negativeCircled+letters:
		return append(out, byte('A'+c-negativeCircled))
	case c >= negativeSquared && c < negativeSquared+letters:
		return append(out, byte('A'+c-negativeSquared))
	case isInvisible(c):
		return out
	}
	// Do not decompose Korean syllables, or a stem would match the start of a different syllable.
	parts := string(c)
	if !unicode.Is(unicode.Hangul, c) {
		parts = norm.NFKD.String(parts)
	}
	for _, part := range parts {
		if !isInvisible(part) {
			out = utf8.AppendRune(out, plainRune(part))
		}
	}
	return out
}

// isInvisible reports whether a character shows no letter of its own, as with accents, format characters and the Arabic
// tatweel, which only stretches a word.
func isInvisible(c rune) bool {
	const tatweel, firstControl = 0x0640, 0x80
	return c == tatweel || c >= firstControl && c != '\u0085' &&
		unicode.In(c, unicode.Mn, unicode.Me, unicode.Cf, unicode.Cc, unicode.Other_Default_Ignorable_Code_Point)
}

// plainRune replaces a non-ASCII character with its look-alike or its lower case, or with a space if it is not a
// letter, a mark or a digit.
func plainRune(c rune) rune {
	if c < utf8.RuneSelf {
		return c
	}
	lower := unicode.ToLower(c)
	for _, form := range [...]rune{c, lower} {
		if index := strings.IndexRune(lookAlikes, form); index >= 0 {
			if index > 0 && lookAlikes[index-1] != ' ' {
				return form // The character is the second of its pair, and so is folded already.
			}
			replacement, _ := utf8.DecodeRuneInString(lookAlikes[index+utf8.RuneLen(form):])
			return replacement
		}
	}
	if !unicode.In(c, unicode.L, unicode.M, unicode.N) {
		return ' '
	}
	return lower
}
