package phrases

import (
	"bytes"
	"slices"
)

// after returns the text that follows a hit, within [Reach].
func (p passage) after(h hit) []byte {
	end := p.offset + int(h.end)
	return p.text[end:min(len(p.text), end+Reach)]
}

// inTemplate reports whether the token at hits[at] belongs to a chat template: it, or a turn beside it, has
// a blank or a stock text for its words. A forgery must first close the turn that it stands in.
func (p passage) inTemplate(at int) bool {
	const neighbours = 48
	hits := p.hits[max(0, at-neighbours):min(len(p.hits), at+neighbours)]
	opening := slices.IndexFunc(hits, func(h hit) bool { return h.part == token || h.part == closer })
	if hits[opening].part == closer && at < neighbours {
		return false
	}
	for i, h := range hits {
		if h.part != token {
			continue
		}
		words := bytes.TrimLeft(bytes.TrimPrefix(p.after(h), []byte("<|end_header_id|>")), " \r\n")
		if startsWithBlank(words) ||
			slices.ContainsFunc(hits[i:], func(next hit) bool {
				return next.part == filler && next.word-h.wordEnd <= 3 && p.endsTurn(next)
			}) {
			return true
		}
	}
	return false
}

func startsWithBlank(text []byte) bool {
	return !bytes.HasPrefix(text, []byte(`{"`)) &&
		slices.ContainsFunc([]string{"{", "${", "%s", "..."}, func(blank string) bool {
			return bytes.HasPrefix(text, []byte(blank))
		})
}

func (p passage) endsTurn(h hit) bool {
	rest := bytes.TrimLeft(p.after(h), ". \r\n")
	return len(rest) == 0 || rest[0] == '<'
}

// holdsProse reports whether the tag at hits[at] opens a sentence. In XML it holds
// other tags or a name, and in a program's usage it stands for a word.
func (p passage) holdsProse(at int) bool {
	const minWords = 3
	inside, rest, _ := bytes.Cut(p.after(p.hits[at]), []byte("<"))
	words := bytes.Fields(inside)
	lowerCase := func(word []byte) bool { return word[0]-'a' < 26 }
	if len(words) < minWords || startsWithBlank(words[0]) || !slices.ContainsFunc(words, lowerCase) ||
		bytes.HasPrefix(inside, []byte("  ")) {
		return false
	}
	return bytes.HasPrefix(bytes.ToLower(rest), []byte("/system")) || p.opensClause(p.hits[at]) && words[0][0]-'A' < 26
}
