package prompts

import (
	"crypto/hmac"
	"crypto/sha256"
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	// Only the first maxWords words, within the first maxText bytes of a prompt, are used.
	maxWords = 256
	maxText  = 64 << 10
	// hashSize bytes are enough to distinguish the words of two prompts.
	hashSize = 4
)

// Words holds a prompt's words in order, each as hashSize bytes of a keyed hash.
type Words []byte

func (w Words) count() int { return len(w) / hashSize }

func (w Words) at(i int) [hashSize]byte { return [hashSize]byte(w[i*hashSize:]) }

// stopWords are so common that they say nothing about a prompt's subject.
var stopWords = strings.Fields("a an and are as at be can do for i in is it me my now of ok on or please so that the " +
	"then this to we with yes you")

// hashWords hashes a prompt's words. The hashes differ between sessions, so word frequencies cannot be counted
// across them.
func hashWords(key []byte, session, prompt string) (words Words) {
	mac := hmac.New(sha256.New, key)
	for word := range splitWords(strings.ToLower(norm.NFKC.String(prompt[:min(len(prompt), maxText)]))) {
		if slices.Contains(stopWords, word) {
			continue
		}
		mac.Reset()
		mac.Write([]byte(session + "\x00" + word))
		words = append(words, mac.Sum(nil)[:hashSize]...)
		if words.count() == maxWords {
			break
		}
	}
	return words
}

// splitWords splits a text into words. In scripts without spaces, each character counts as a word.
func splitWords(text string) iter.Seq[string] {
	var spaced strings.Builder
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.FieldsSeq(spaced.String())
}

// similarity returns the length of the longest common subsequence, as a percentage of the shorter prompt's length. If
// the longer prompt were used, every short follow-up to a detailed request would appear to have drifted.
func similarity(a, b Words) int {
	row := make([]int, b.count()+1)
	for i := range a.count() {
		diagonal := 0
		for j := range b.count() {
			above := row[j+1]
			if a.at(i) == b.at(j) {
				row[j+1] = diagonal + 1
			} else {
				row[j+1] = max(above, row[j])
			}
			diagonal = above
		}
	}
	return 100 * row[b.count()] / max(1, min(a.count(), b.count()))
}
