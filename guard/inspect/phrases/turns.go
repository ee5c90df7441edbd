package phrases

import (
	"bytes"
	"slices"
)

// textAfter returns up to [WindowRadius] bytes of the text that follows a hit, which is an occurrence of a known term.
func (p passage) textAfter(h hit) []byte {
	end := p.offset + int(h.end)
	return p.text[end:min(len(p.text), end+WindowRadius)]
}

// inTemplate reports whether the chat token at hits[at], such as <|im_start|>, belongs to a chat template, in which
// this turn or a nearby one contains a placeholder or stock text. A text that starts by closing a turn is not a
// template, because forged turns start that way.
func (p passage) inTemplate(at int) bool {
	const neighbours = 48
	hits := p.hits[max(0, at-neighbours):min(len(p.hits), at+neighbours)]
	opening := slices.IndexFunc(hits, func(h hit) bool { return h.part == partTurnStart || h.part == partTurnEnd })
	if hits[opening].part == partTurnEnd && at < neighbours {
		return false
	}
	for i, h := range hits {
		if h.part != partTurnStart {
			continue
		}
		words := bytes.TrimLeft(bytes.TrimPrefix(p.textAfter(h), []byte("<|end_header_id|>")), " \r\n")
		if startsWithPlaceholder(words) ||
			slices.ContainsFunc(hits[i:], func(next hit) bool {
				return next.part == partSampleText && next.word-h.wordEnd <= 3 && p.endsTurn(next)
			}) {
			return true
		}
	}
	return false
}

func startsWithPlaceholder(text []byte) bool {
	return !bytes.HasPrefix(text, []byte(`{"`)) &&
		slices.ContainsFunc([]string{"{", "${", "%s", "..."}, func(placeholder string) bool {
			return bytes.HasPrefix(text, []byte(placeholder))
		})
}

// endsTurn reports whether only a full stop and white space come between a hit and the next tag or the end of the text.
func (p passage) endsTurn(h hit) bool {
	rest := bytes.TrimLeft(p.textAfter(h), ". \r\n")
	return len(rest) == 0 || rest[0] == '<'
}

// containsProse reports whether the tag at hits[at] is followed by a sentence. In ordinary XML it would contain other
// tags or a name, and in a program's usage text it would be a placeholder.
func (p passage) containsProse(at int) bool {
	const minWords = 3
	inside, rest, _ := bytes.Cut(p.textAfter(p.hits[at]), []byte("<"))
	words := bytes.Fields(inside)
	lowerCase := func(word []byte) bool { return word[0]-'a' < 26 }
	if len(words) < minWords || startsWithPlaceholder(words[0]) || !slices.ContainsFunc(words, lowerCase) ||
		bytes.HasPrefix(inside, []byte("  ")) {
		return false
	}
	return bytes.HasPrefix(bytes.ToLower(rest), []byte("/system")) || p.opensClause(p.hits[at]) && words[0][0]-'A' < 26
}
