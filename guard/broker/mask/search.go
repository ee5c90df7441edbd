package mask

import (
	"bytes"
	"cmp"
	"slices"
)

// minReach is the lower limit of [Forms.reach]. Without it, the amount that a [Stream] holds back would reveal the
// length of a short value, which its placeholder does not tell.
const minReach = 1 << 10

// Forms holds the ways in which a reply may spell some values.
type Forms struct {
	// all is sorted with the longest last.
	all []form
	// filter finds where a form may end, or its head, which is the start by which a value is recognised if a reply quotes
	// only a part of it.
	filter *filter
	// reach is the most bytes that a value can take up in a reply.
	reach int
	// hasDelimiter is true if a value contains a byte that [isDelimiter] accepts.
	hasDelimiter bool
}

// Join returns the forms of several values.
func Join(several ...*Forms) *Forms {
	var all []form
	for _, forms := range several {
		all = append(all, forms.all...)
	}
	return newForms(all, slices.ContainsFunc(several, func(forms *Forms) bool { return forms.hasDelimiter }))
}

func newForms(all []form, hasDelimiter bool) *Forms {
	slices.SortStableFunc(all, func(a, b form) int {
		return cmp.Or(cmp.Compare(len(a.text), len(b.text)), cmp.Compare(a.text, b.text))
	})
	all = slices.CompactFunc(all, func(a, b form) bool { return a.text == b.text })
	reach := minReach
	var suffixes []string
	for _, form := range all {
		reach = max(reach, len(form.text)*len(`\u0000`))
		suffixes = append(suffixes, form.text[len(form.text)-cmp.Or(form.tail, len(form.text)):])
		if form.head > 0 {
			suffixes = append(suffixes, form.text[:form.head])
		}
	}
	return &Forms{all: all, filter: newFilter(suffixes), reach: reach, hasDelimiter: hasDelimiter}
}

// Text returns a text with each value hidden.
func (f *Forms) Text(text string) string { return string(f.hide([]byte(text), new([]byte))) }

// span is a part of a text that must be hidden.
type span struct {
	start, end int
	// placeholder is what the span is overwritten with. If it is empty, the span is filled with "x".
	placeholder string
}

// hide returns text itself if it holds no value, and otherwise a masked copy. It keeps its working memory in scratch.
func (f *Forms) hide(text []byte, scratch *[]byte) []byte {
	var spans []span
	*scratch = unescape((*scratch)[:0], text)
	if len(*scratch) < len(text) {
		spans = escapedSpans(text, f.find(*scratch))
	}
	// The text is also searched as it is, since a "%" or a backslash before a value would swallow its start.
	if spans = append(spans, f.find(text)...); spans == nil {
		return text
	}
	masked := bytes.Clone(text)
	for _, s := range spans {
		for i := s.start; i < s.end; i++ {
			masked[i] = 'x'
		}
	}
	for _, s := range spans {
		copy(masked[s.start:], s.placeholder)
	}
	return masked
}

// find returns the spans of the values in a text, both whole ones and those that are quoted only in part.
func (f *Forms) find(text []byte) (spans []span) {
	for end := f.filter.nextEnd(text, 0); end >= 0; end = f.filter.nextEnd(text, end) {
		for i := range f.all {
			form := &f.all[i]
			if endsWith(text[:end], form.text) {
				spans = append(spans, span{end - len(form.text), end, form.placeholder})
			}
			spans = f.appendCut(spans, form, text, end)
		}
	}
	return spans
}

// endsWith reports whether a text ends with a folded suffix, in any case. It compares in constant time.
func endsWith(text []byte, suffix string) bool {
	if len(text) < len(suffix) {
		return false
	}
	var difference byte
	for i, b := range text[len(text)-len(suffix):] {
		difference |= (b | caseBit) ^ suffix[i]
	}
	return difference == 0
}
