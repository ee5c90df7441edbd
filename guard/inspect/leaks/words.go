package leaks

import (
	"bytes"
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
)

// wordList holds the 4,000 most common words in packages' documentation, and common setting names and default
// passwords.
//
//go:embed words.txt
var wordList string

// commonWords returns the words in sorted order.
var commonWords = sync.OnceValue(func() []string { return strings.Fields(wordList) })

func isCommonWord(word string) bool {
	_, found := slices.BinarySearch(commonWords(), strings.ToLower(word))
	return found
}

// trigrams marks the three-letter sequences that occur in the common words. About one sequence in six does.
var trigrams = sync.OnceValue(func() *[26 * 26 * 26]bool {
	var seen [26 * 26 * 26]bool
	for _, word := range commonWords() {
		for i := range len(word) - 2 {
			seen[trigramIndex([]byte(word[i:]))] = true
		}
	}
	return &seen
})

func trigramIndex(letters []byte) int {
	index := 0
	for _, b := range letters[:3] {
		index = index*26 + int(b|0x20-'a')
	}
	return index
}

// hasEnglishTrigrams reports whether at least three quarters of the three-letter sequences in letters occur in common
// words. That is true of most English words, even those that are not in the list.
func hasEnglishTrigrams(letters []byte) bool {
	total, common := len(letters)-2, 0
	for i := range total {
		if trigrams()[trigramIndex(letters[i:])] {
			common++
		}
	}
	return total > 0 && common*4 >= total*3
}

// segments yields the start and end of each word in a name, such as parse, HTTP, Header and 2 in parseHTTPHeader_2.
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

// startsSegment reports whether name[i] ends the current word: it is a separator, changes between digits and letters,
// or is a capital that starts a new word.
func startsSegment(name []byte, i int) bool {
	b, before := name[i], name[i-1]
	nextIsLower := i+1 < len(name) && isLower(name[i+1])
	return !isAlphanumeric(b) || isDigit(b) != isDigit(before) || isUpper(b) && (isLower(before) || nextIsLower)
}

func isLower(b byte) bool { return b-'a' < 26 }

func isUpper(b byte) bool { return b-'A' < 26 }

// maxSample is how many bytes of a text are examined to decide whether a person wrote it.
const maxSample = 80

// isPlaceholder reports whether a token's body was written by a person instead of generated at random: most of it
// is words, or characters that repeat or count up.
func isPlaceholder(body []byte) bool {
	const allowSequences = true
	return isFillInText(body) || isMostlyWords(body[:min(len(body), maxSample)], allowSequences)
}

// isFillInText reports whether a text says that it should be replaced, as "your-password" does. Nothing else tells a
// placeholder from a real password, because people invent both.
func isFillInText(text []byte) bool {
	head := text[:min(len(text), maxSample)]
	lower := bytes.ToLower(head)
	inHead := func(word string) bool { return bytes.Contains(head, []byte(word)) }
	inLower := func(word string) bool { return bytes.Contains(lower, []byte(word)) }
	// "your" is short enough to occur in a random token, so it counts only in the letter cases that people write.
	return bytes.Count(lower, []byte("x")) > len(head)*2/3 ||
		slices.ContainsFunc([]string{"your", "Your", "YOUR"}, inHead) ||
		slices.ContainsFunc([]string{"example", "replace", "placeholder", "redacted"}, inLower)
}

// looksLikeWords reports whether a text consists mostly of words.
func looksLikeWords(text []byte) bool {
	const allowSequences = false
	return isMostlyWords(text[:min(len(text), maxSample)], allowSequences)
}

// isMostlyWords reports whether at least 70% of a text's characters are in words. If allowSequences is true, a
// character that repeats or counts up from the previous one also counts as part of a word.
func isMostlyWords(text []byte, allowSequences bool) bool {
	const maxNumbers = 3
	var total, inWords, inSequences, inBoth, numbers int
	for start, end := range segments(text) {
		segment, sequenceChars := text[start:end], 0
		for i := max(start, 1); allowSequences && i < end; i++ {
			if continuesSequence(text[i-1], text[i]) {
				sequenceChars++
			}
		}
		standsAlone := (start == 0 || !isAlphanumeric(text[start-1])) && (end == len(text) || !isAlphanumeric(text[end]))
		total += len(segment)
		inSequences += sequenceChars
		if isDigit(segment[0]) {
			numbers++
		}
		if !isDigit(segment[0]) && hasEnglishTrigrams(segment) || standsAlone && len(segment) <= 2 {
			inWords += len(segment)
			inBoth += sequenceChars
		}
	}
	// Real names contain few numbers.
	if numbers > maxNumbers {
		inWords, inBoth = 0, 0
	}
	return (inWords+inSequences-inBoth)*10 >= total*7
}

func continuesSequence(before, b byte) bool {
	return b == before || b == before+1 || before == '9' && b == '0'
}
