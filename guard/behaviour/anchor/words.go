package anchor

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
	// maxWords is how much of a prompt counts, and maxText how far they are looked for.
	maxWords = 256
	maxText  = 64 << 10
	// hashSize is enough to tell apart the words of two prompts.
	hashSize = 4
)

// Words is a prompt's words in order, each as so many bytes of a keyed hash.
type Words []byte

func (w Words) count() int { return len(w) / hashSize }

func (w Words) at(i int) [hashSize]byte { return [hashSize]byte(w[i*hashSize:]) }

var fillers = strings.Fields("a an and are as at be can do for i in is it me my now of ok on or please so that the " +
	"then this to we with yes you")

// hash gives each session hashes of its own, so that words cannot be counted across sessions.
func hash(key []byte, session, prompt string) (words Words) {
	mac := hmac.New(sha256.New, key)
	for word := range split(strings.ToLower(norm.NFKC.String(prompt[:min(len(prompt), maxText)]))) {
		if slices.Contains(fillers, word) {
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

// split takes each character for a word in the scripts that have no spaces.
func split(text string) iter.Seq[string] {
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

// likeness is the longest common subsequence, in percent of the shorter prompt. By
// the longer, every short follow-up to a detailed request would seem to have drifted.
func likeness(a, b Words) int {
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
