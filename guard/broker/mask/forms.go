// Package mask hides secret values in the replies that a server gets from a host.
//
// A mask is as long as the text that it hides, so the lengths in a reply stay true.
package mask

import (
	"bytes"
	"cmp"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"
)

// MinLength is the length of the shortest value that can be told from the rest of a reply.
const MinLength = 6

// maxAnchor is the most bytes at the start of a spelling that may affect the timing of a reply.
const maxAnchor = 3

// startBits makes a table that fits the fastest cache, and in which few texts match by chance.
const startBits = 15

// Forms holds the ways in which a reply may spell some values.
type Forms struct {
	// all is sorted with the longest last.
	all []form
	// starts is true for the first three bytes of each form and of its tail, so that one pass finds them all.
	starts [1 << startBits]bool
}

type form struct {
	text, mask []byte
	// anchor is how many bytes at the start of text make a [Stream] wait for more.
	anchor int
	// hasDelimiter is true if text contains a byte that usually ends a value.
	hasDelimiter bool
	// head and tail are how many bytes at each end of text give away a value that has been cut. They may be 0.
	head, tail int
}

// Of returns the forms of a value. A form is replaced by the same form of the placeholder if their lengths agree.
func Of(value, placeholder string) *Forms {
	forms := formsOf(value, placeholder)
	// A host decodes what follows "Basic", and may quote the result.
	if decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "=")); len(decoded) >= 2*MinLength {
		forms = append(forms, newForm(string(decoded), "", len(decoded)))
		if _, password, _ := strings.Cut(string(decoded), ":"); len(password) >= 2*MinLength {
			forms = append(forms, newForm(password, "", len(password)))
		}
	}
	// A host takes "Bearer TOKEN" and "USER:PASSWORD" apart, and may quote the last part alone.
	if last := value[strings.LastIndexAny(value, " :")+1:]; len(last) >= 2*MinLength {
		forms = append(forms, formsOf(last, "")...)
	}
	return newForms(forms)
}

// Join returns the forms of several values.
func Join(several ...*Forms) *Forms {
	var all []form
	for _, forms := range several {
		all = append(all, forms.all...)
	}
	return newForms(all)
}

func newForms(all []form) *Forms {
	slices.SortStableFunc(all, func(a, b form) int {
		return cmp.Or(cmp.Compare(len(a.text), len(b.text)), bytes.Compare(a.text, b.text))
	})
	f := &Forms{all: slices.CompactFunc(all, func(a, b form) bool { return bytes.Equal(a.text, b.text) })}
	for _, form := range f.all {
		for _, text := range [][]byte{form.text, form.text[len(form.text)-cmp.Or(form.tail, len(form.text)):]} {
			f.starts[startIndex(text)] = true
		}
	}
	return f
}

// startIndex returns the place in [Forms.starts] for the first three of at least four bytes.
func startIndex(text []byte) uint32 {
	const goldenRatio = 0x9e3779b1
	return (binary.LittleEndian.Uint32(text) << 8) * goldenRatio >> (32 - startBits)
}

func formsOf(value, placeholder string) (forms []form) {
	masks := spellings(placeholder)
	head, tail := endsOf(value)
	for i, text := range spellings(value) {
		if len(text) >= MinLength {
			form := newForm(text, masks[i], len(value))
			form.head, form.tail = head*len(text)/len(value), tail*len(text)/len(value)
			forms = append(forms, form)
		}
	}
	return forms
}

func newForm(text, mask string, valueLength int) form {
	if len(mask) != len(text) {
		mask = strings.Repeat("x", len(text))
	}
	return form{
		text: []byte(text), mask: []byte(mask), anchor: min(maxAnchor, valueLength/MinLength),
		hasDelimiter: slices.ContainsFunc([]byte(text), isDelimiter),
	}
}

// spellings returns a value in each encoding that is recognised, always in the same order.
func spellings(value string) []string {
	quoted, _ := json.Marshal(value) // A string always has a JSON form.
	inJSON, inHex := string(quoted[1:len(quoted)-1]), hex.EncodeToString([]byte(value))
	all := []string{
		value, strings.ToLower(value), strings.ToUpper(value), url.QueryEscape(value), url.PathEscape(value),
		html.EscapeString(value), inHex, strings.ToUpper(inHex), inJSON,
		// Libraries differ in what they escape in JSON.
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value), strings.ReplaceAll(inJSON, "/", `\/`),
		strings.ReplaceAll(inJSON, "=", `\u003d`), strings.ReplaceAll(inJSON, "+", `\u002B`),
	}
	// Inside longer base64, a value has one of three spellings. The digits at its ends also depend on its neighbours.
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		end := (offset + len(value)) * 8 / 6
		own := encoded[min((offset*8+5)/6, end):end]
		all = append(all, own, strings.NewReplacer("+", "-", "/", "_").Replace(own), url.QueryEscape(own),
			strings.ReplaceAll(own, "/", `\/`))
	}
	return all
}

// Text returns a text with each value hidden.
func (f *Forms) Text(text string) string {
	masked := []byte(text)
	f.apply(masked, []byte(text))
	return string(masked)
}

// apply finds the values in original, and overwrites the same bytes of masked. It searches the original, so that one
// mask cannot break up another value that overlaps it.
func (f *Forms) apply(masked, original []byte) {
	wholeEnd := 0
	for at := f.nextStart(original, 0); at >= 0; at = f.nextStart(original, at+1) {
		// Spellings share their ends, so the mask of a cut one must not spoil that of a whole one.
		if wholeEnd = max(wholeEnd, at+f.hideWhole(masked[at:], original[at:])); at >= wholeEnd {
			f.hideCut(at, masked, original)
		}
	}
}

// nextStart returns the first place from at on where a form or its tail may start, or -1.
func (f *Forms) nextStart(text []byte, at int) int {
	for rest := text[at:]; len(rest) >= 4; rest = rest[1:] {
		if f.starts[startIndex(rest)] {
			return len(text) - len(rest)
		}
	}
	return -1
}

// hideWhole hides the value that a text starts with, and returns its length, or 0 if there is none.
func (f *Forms) hideWhole(masked, original []byte) (length int) {
	for i := range f.all {
		if startsWith(original, f.all[i].text) {
			length = copy(masked, f.all[i].mask)
		}
	}
	return length
}

// startsWith reports whether text has the prefix start. After the first maxAnchor bytes, it compares in constant time.
func startsWith(text, start []byte) bool {
	return len(text) >= len(start) && [maxAnchor]byte(text) == [maxAnchor]byte(start) &&
		subtle.ConstantTimeCompare(text[:len(start)], start) == 1
}
