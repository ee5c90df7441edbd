// Package mask hides secret values in the replies that a server gets from a host.
//
// A mask is as long as the text that it hides, so the lengths in a reply stay true.
//
// A hostile server can make a host echo its guess at a value, and then see what was hidden. So neither the mask nor the
// time that masking takes may tell whether one more character of a guess is right.
package mask

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// MinLength is the length of the shortest value that can be told from the rest of a reply.
const MinLength = 6

// form is one way in which a reply may spell a value, apart from case and escapes.
type form struct {
	// text is the spelling in lower case, as [fold] returns it.
	text string
	// placeholder is the same spelling of the value's placeholder. It is empty if their lengths differ.
	placeholder string
	// head and tail are how many bytes from the start and from the end of text are enough to recognise a value that a
	// reply quotes only in part. They may be 0.
	head, tail int
}

// Of returns the spellings of a value that are hidden in a reply, such as those in base64 and hexadecimal. placeholder
// is what the server has instead of the value.
func Of(value, placeholder string) *Forms {
	all := formsOf(value, placeholder)
	for _, part := range quotableParts(value) {
		if part != value {
			all = append(all, formsOf(part, placeholderOf(part, value, placeholder))...)
		}
	}
	return newForms(all, strings.ContainsFunc(value, func(r rune) bool { return r > '~' || isDelimiter(byte(r)) }))
}

func formsOf(value, placeholder string) (forms []form) {
	placeholders := spellings(placeholder)
	head, tail := endsOf(value, placeholder)
	for i, text := range spellings(value) {
		f := form{text: fold(text), head: head * len(text) / len(value), tail: tail * len(text) / len(value)}
		if len(placeholder) == len(value) {
			f.placeholder = placeholders[i]
		}
		forms = append(forms, f)
	}
	return forms
}

// spellings returns a value in each encoding that is recognised, always in the same order.
func spellings(value string) []string {
	all := slices.Concat([]string{value, strings.ReplaceAll(value, " ", "+")}, encodings(value))
	// Basic authentication sends a value in base64, which a host may encode once more.
	for _, sent := range inBase64(value) {
		all = append(all, encodings(sent)...)
	}
	return all
}

var toURLAlphabet = strings.NewReplacer("+", "-", "/", "_")

// encodings returns a text in hexadecimal, and in both alphabets of base64.
func encodings(text string) []string {
	all := []string{hex.EncodeToString([]byte(text))}
	for _, encoded := range inBase64(text) {
		all = append(all, encoded, toURLAlphabet.Replace(encoded))
	}
	return all
}

// inBase64 returns the three spellings that a text can have inside longer base64. Each lacks the digits at its ends
// that also depend on the text's neighbours.
func inBase64(text string) (all [3]string) {
	for offset := range all {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), text...))
		end := (offset + len(text)) * 8 / 6
		all[offset] = encoded[min((offset*8+5)/6, end):end]
	}
	return all
}

// caseBit is the bit in which a capital letter differs from the small one.
const caseBit = 0x20

// fold sets caseBit in every byte. That also makes a few signs equal, which does no harm.
func fold(text string) string {
	folded := []byte(text)
	for i := range folded {
		folded[i] |= caseBit
	}
	return string(folded)
}
