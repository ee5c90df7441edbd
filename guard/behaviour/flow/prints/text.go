package prints

import (
	"cmp"
	"slices"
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

// plainTraits gives the traits of each ASCII byte. It is zero for the bytes that start a special character, which is a
// backslash escape or a character outside ASCII.
var plainTraits = func() (table [256]traits) {
	for c := range utf8.RuneSelf {
		table[c] = afterJoiner
	}
	for characters, t := range map[string]traits{
		"0123456789": hasDigit, "abcdef": hasLower, "ghijklmnopqrstuvwxyz": hasLower | hasNonHex,
		"ABCDEF": hasUpper, "GHIJKLMNOPQRSTUVWXYZ": hasUpper | hasNonHex,
		" ": afterSpace, "\n\r": afterLine, "\"'`": afterQuote, "=:": afterAssign, ",;|\t&": afterField,
		"()[]{}<>": afterBracket, "/": afterSlash, "@": afterAt, ".": afterDot, `\`: 0,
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
	t.letters, t.words = t.letters[:0], append(t.words[:0], word{0, afterLine})
	// The last word is empty between two words, and collects the traits of the gap.
	for rest := source; len(rest) > 0; {
		if current := t.words[len(t.words)-1].traits; current&(inWord|afterLine) == afterLine {
			rest = rest[lineNumberSize(rest):]
		}
		size := t.readPlain(rest[:min(len(rest), chunkSize)])
		if size == 0 && len(rest) > 0 {
			var r rune
			var found traits
			r, size, found = readSpecial(rest)
			t.addSpecial(r, found)
		}
		rest = rest[size:]
	}
	t.addSpecial(0, afterLine)
	t.letters = append(t.letters, make([]byte, padding)...)
}

const chunkSize = 1 << 10

// readPlain reads up to the first special character, and returns how far that is. It has no branch that depends on
// where words end, because a processor would mispredict it twice for each.
func (t *text) readPlain(source []byte) int {
	letterCount, last := len(t.letters), len(t.words)-1
	letters := slices.Grow(t.letters, len(source)+1)[:letterCount+len(source)+1]
	words := slices.Grow(t.words, len(source))[:last+1+len(source)]
	current, size := words[last], 0
	for ; size < len(source); size++ {
		c := source[size]
		found := plainTraits[c]
		// It also stops at a digit that starts a line, which may be a line number.
		if found == 0 || current.traits&(inWord|afterLine) == afterLine && found == hasDigit && size > 0 {
			break
		}
		// isLetter, wasInWord and ends are 0 or 1. If a word ends, current starts afresh as the next one.
		isLetter, wasInWord := min(int(found&inWord), 1), min(int(current.traits&inWord), 1)
		ends := wasInWord &^ isLetter
		words[last] = current
		last += ends
		current.start += int32(ends) * (int32(letterCount) - current.start)
		current.traits = current.traits&traits(ends-1) | found
		letters[letterCount] = c | 0x20 // A digit has this bit already.
		letterCount += isLetter
	}
	words[last] = current
	t.letters, t.words = letters[:letterCount], words[:last+1]
	return size
}

// addSpecial adds a character with the traits found: a letter or digit to the last word, and anything else to the gap
// after that word.
func (t *text) addSpecial(r rune, found traits) {
	if found&inWord != 0 {
		t.letters = utf8.AppendRune(t.letters, unicode.ToLower(r))
	} else if t.words[len(t.words)-1].traits&inWord != 0 {
		t.words = append(t.words, word{start: int32(len(t.letters))})
	}
	t.words[len(t.words)-1].traits |= found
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
		return r, size, cmp.Or(plainTraits[r], afterJoiner)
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
	if digits == 0 {
		return 0
	}
	for _, separator := range [...]string{"\t", "→"} {
		if end := digits + len(separator); end <= len(line) && string(line[digits:end]) == separator {
			return end
		}
	}
	return 0
}
