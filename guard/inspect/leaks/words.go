package leaks

import (
	"bytes"
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
)

// wordList has the 4,000 words that most packages' manuals use, and the names that settings and default passwords have.
//
//go:embed words.txt
var wordList string

// commonWords is sorted.
var commonWords = sync.OnceValue(func() []string { return strings.Fields(wordList) })

func isCommonWord(word string) bool {
	_, found := slices.BinarySearch(commonWords(), strings.ToLower(word))
	return found
}

// syllables is true for the runs of three letters that the common words have, which is about one in six.
var syllables = sync.OnceValue(func() *[26 * 26 * 26]bool {
	var seen [26 * 26 * 26]bool
	for _, word := range commonWords() {
		for i := range len(word) - 2 {
			seen[syllableAt([]byte(word[i:]))] = true
		}
	}
	return &seen
})

func syllableAt(letters []byte) int {
	index := 0
	for _, b := range letters[:3] {
		index = index*26 + int(b|0x20-'a')
	}
	return index
}

// readsAsWords reports whether a run of letters could be words of English, also ones that the list lacks.
func readsAsWords(letters []byte) bool {
	all, known := len(letters)-2, 0
	for i := range all {
		if syllables()[syllableAt(letters[i:])] {
			known++
		}
	}
	return all > 0 && known*4 >= all*3
}

// segments yields where the words of a name begin and end, as in parse, HTTP, Header and 2 of parseHTTPHeader_2.
func segments(name []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := 0, 0; start < len(name); start = end {
			end = start + 1
			if !isAlphanumeric(name[start]) {
				continue
			}
			for end < len(name) && !startsSegment(name, end) {
				end++
			}
			if !yield(start, end) {
				return
			}
		}
	}
}

func startsSegment(name []byte, at int) bool {
	b, before := name[at], name[at-1]
	beforeLower := at+1 < len(name) && isLower(name[at+1])
	return !isAlphanumeric(b) || isDigit(b) != isDigit(before) || isUpper(b) && (isLower(before) || beforeLower)
}

func isLower(b byte) bool { return b-'a' < 26 }

func isUpper(b byte) bool { return b-'A' < 26 }

// maxJudged is how much of a text decides whether a person made it up.
const maxJudged = 80

// isPlaceholder reports whether a person, and not a random generator, wrote the body of a token: most
// of it is words, or characters that repeat or count up.
func isPlaceholder(body []byte) bool {
	return isBlank(body) || isMostly(body[:min(len(body), maxJudged)], true)
}

// isBlank reports whether a text says that it is to be filled in. It is all that tells a placeholder from a
// password, which people make up too.
func isBlank(text []byte) bool {
	head := text[:min(len(text), maxJudged)]
	return bytes.Count(bytes.ToLower(head), []byte("x")) > len(head)*2/3 || blankWord().Match(head)
}

var blankWord = pattern(`your|Your|YOUR|(?i:example|replace|placeholder|redacted)`)

// isName reports whether most of a text is words.
func isName(text []byte) bool { return isMostly(text[:min(len(text), maxJudged)], false) }

// isMostly reports whether seven in ten of a text's characters are in words or, if patterns count, follow from the
// one before.
func isMostly(text []byte, patterns bool) bool {
	const maxNumbers = 3
	var all, inWords, inPatterns, inBoth, numbers int
	for start, end := range segments(text) {
		segment, following := text[start:end], 0
		for i := max(start, 1); patterns && i < end; i++ {
			if follows(text[i-1], text[i]) {
				following++
			}
		}
		apart := (start == 0 || !isAlphanumeric(text[start-1])) && (end == len(text) || !isAlphanumeric(text[end]))
		all += len(segment)
		inPatterns += following
		if isDigit(segment[0]) {
			numbers++
		}
		if !isDigit(segment[0]) && readsAsWords(segment) || apart && len(segment) <= 2 {
			inWords += len(segment)
			inBoth += following
		}
	}
	// Names have few numbers in them.
	if numbers > maxNumbers {
		inWords, inBoth = 0, 0
	}
	return (inWords+inPatterns-inBoth)*10 >= all*7
}

func follows(before, b byte) bool {
	return b == before || b == before+1 || before == '9' && b == '0'
}
