// Package mask hides secret values in the replies that a server gets from a host.
//
// A mask is as long as the text that it hides, so the lengths in a reply stay true.
package mask

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"
)

// MinLength is the length of the shortest value that can be told from the rest of a reply.
const MinLength = 6

// Forms holds the ways in which a reply may spell some values, longest first.
type Forms []form

type form struct {
	text, mask []byte
	// anchor is how many bytes at the start of text make a [Stream] wait for more.
	anchor int
	// hasDelimiter is true if text contains a byte that usually ends a value.
	hasDelimiter bool
}

// Of returns the forms of a value. A form is replaced by the same form of the placeholder if their lengths agree.
func Of(value, placeholder string) Forms {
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
	return Join(forms)
}

// Join returns the forms of several values.
func Join(all ...Forms) Forms {
	joined := slices.Concat(all...)
	slices.SortStableFunc(joined, func(a, b form) int {
		return cmp.Or(cmp.Compare(len(b.text), len(a.text)), bytes.Compare(a.text, b.text))
	})
	return slices.CompactFunc(joined, func(a, b form) bool { return bytes.Equal(a.text, b.text) })
}

func formsOf(value, placeholder string) (forms Forms) {
	masks := spellings(placeholder)
	for i, text := range spellings(value) {
		if len(text) >= MinLength {
			forms = append(forms, newForm(text, masks[i], len(value)))
		}
	}
	return forms
}

func newForm(text, mask string, valueLength int) form {
	const maxAnchor = 3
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
func (f Forms) Text(text string) string {
	masked := []byte(text)
	f.apply(masked, []byte(text))
	return string(masked)
}

// apply hides in masked the values that original has. It searches the original, so that one mask cannot break up
// another value that overlaps it.
func (f Forms) apply(masked, original []byte) {
	for _, form := range slices.Backward(f) {
		for at := 0; ; at++ {
			found := bytes.Index(original[at:], form.text)
			if found < 0 {
				break
			}
			at += found
			copy(masked[at:], form.mask)
		}
	}
}
