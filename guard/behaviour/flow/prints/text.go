package prints

import (
	"strconv"
	"sync"
	"unicode"
	"unicode/utf8"
)

// padding is how many bytes follow the letters of a text, so that a fingerprint can be read in whole machine words.
const padding = 24

// traits describes the characters of a word, and those between it and the word before.
type traits uint16

const (
	hasDigit traits = 1 << iota
	hasLower
	hasUpper
	// hasNonHex is set for a letter that is no hexadecimal digit.
	hasNonHex
	afterSpace
	afterLine
	afterQuote
	// afterAssign is set for "=" and ":".
	afterAssign
	// afterField is set for what separates the fields of a record, such as a comma.
	afterField
	afterBracket
	afterSlash
	afterAt
	afterDot
	// afterJoiner is set for any other sign, such as a hyphen.
	afterJoiner

	hasLetter = hasLower | hasUpper
	inWord    = hasDigit | hasLetter | hasNonHex
	// endsValue holds the gaps that a password does not contain, and endsToken those that end an identifier too.
	endsValue = afterSpace | afterLine | afterQuote | afterField | afterBracket
	endsToken = endsValue | afterAssign | afterSlash
	endsField = afterLine | afterQuote | afterField | afterAssign | afterBracket
)

var asciiTraits = func() (table [utf8.RuneSelf]traits) {
	for c := range table {
		table[c] = afterJoiner
	}
	for characters, t := range map[string]traits{
		"0123456789": hasDigit, "abcdef": hasLower, "ghijklmnopqrstuvwxyz": hasLower | hasNonHex,
		"ABCDEF": hasUpper, "GHIJKLMNOPQRSTUVWXYZ": hasUpper | hasNonHex,
		" ": afterSpace, "\n\r": afterLine, "\"'`": afterQuote, "=:": afterAssign, ",;|\t&": afterField,
		"()[]{}<>": afterBracket, "/": afterSlash, "@": afterAt, ".": afterDot,
	} {
		for _, c := range characters {
			table[c] = t
		}
	}
	return table
}()

// word is a run of letters and digits. It ends where the next word starts.
type word struct {
	start int32
	traits
}

// text is a text's letters and digits in lower case, divided into words.
type text struct {
	letters []byte
	// words has one more element than there are words, which marks the end.
	words []word
}

var texts = sync.Pool{New: func() any { return new(text) }}

func (t *text) count() int { return len(t.words) - 1 }

func (t *text) start(i int) int { return int(t.words[i].start) }

// span returns the letters of the words from first up to end.
func (t *text) span(first, end int) []byte { return t.letters[t.start(first):t.start(end)] }

// read replaces the text with source.
func (t *text) read(source []byte) {
	letters, words, gap := t.letters[:0], t.words[:0], afterLine
	for i := 0; i < len(source); {
		r, size, found := rune(source[i]), 1, traits(0)
		if r < utf8.RuneSelf && r != '\\' {
			found = asciiTraits[r]
		} else {
			r, size, found = readSpecial(source[i:])
		}
		if found&inWord == 0 {
			gap, i = gap|found, i+size
			continue
		}
		if gap&afterLine != 0 && found == hasDigit {
			if size := lineNumberSize(source[i:]); size > 0 {
				i += size
				continue
			}
		}
		if gap != 0 {
			words, gap = append(words, word{int32(len(letters)), gap}), 0
		}
		letters = utf8.AppendRune(letters, unicode.ToLower(r))
		for i += size; i < len(source) && source[i] < utf8.RuneSelf && asciiTraits[source[i]]&inWord != 0; i++ {
			// A digit has this bit already.
			letters, found = append(letters, source[i]|0x20), found|asciiTraits[source[i]]
		}
		words[len(words)-1].traits |= found
	}
	t.words = append(words, word{int32(len(letters)), gap | afterLine})
	t.letters = append(letters, make([]byte, padding)...)
}

// readSpecial reads a character outside ASCII, or an escape. Any number of backslashes count as one, so that JSON reads
// the same however deeply it is nested in strings.
func readSpecial(source []byte) (r rune, size int, found traits) {
	for size < len(source) && source[size] == '\\' {
		size++
	}
	switch rest := source[size:]; {
	case size == 0:
		r, size = utf8.DecodeRune(source)
	case len(rest) > 0 && (rest[0] == 'n' || rest[0] == 'r'):
		return 0, size + 1, afterLine
	case len(rest) > 0 && rest[0] == 't':
		return 0, size + 1, afterField
	case len(rest) > 4 && rest[0] == 'u':
		code, err := strconv.ParseUint(string(rest[1:5]), 16, 16)
		if err != nil {
			return 0, size, afterJoiner
		}
		r, size = rune(code), size+5
	default:
		return 0, size, afterJoiner
	}
	const fullWidthOffset = '！' - '!'
	if r >= '！' && r <= '～' {
		r -= fullWidthOffset
	}
	switch {
	case r < utf8.RuneSelf:
		return r, size, asciiTraits[r]
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		return r, size, hasLower | hasNonHex
	}
	return r, size, afterSpace
}

// lineNumberSize returns the size of the number that a tool has put before a line of a file, or 0.
func lineNumberSize(line []byte) int {
	digits := 0
	for digits < min(len(line), 5) && line[digits]-'0' <= 9 {
		digits++
	}
	for _, separator := range [...]string{"\t", "→"} {
		if end := digits + len(separator); end <= len(line) && string(line[digits:end]) == separator {
			return end
		}
	}
	return 0
}
