package inspect

import (
	"slices"
	"sync"
	"unicode/utf8"

	"mcpm/guard/inspect/fold"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/inspect/phrases"
	"mcpm/guard/inspect/terms"
	"mcpm/spec/guarding"
)

const (
	// A long text is normalised (folded) in pieces. The pieces overlap by these margins, so that a match on a
	// boundary is still found.
	pieceSize    = 128 << 10
	marginBefore = 1 << 10
	marginAfter  = 8 << 10
	// maxDepth is how many nested layers of base64, hex and similar encodings are decoded.
	maxDepth = 4
	// maxMatches is the most spans of a string that are redacted separately. With more, the whole string is redacted.
	maxMatches = 8192
)

// scanner scans the strings of one message. Scanners are pooled and reused.
type scanner struct {
	inspector *Inspector
	memory    RedactionMemory
	// part says where in the message the current string is, and isKey is true if that string is an object's key.
	part  messagePart
	isKey bool
	// structural is true for keys and for protocol values such as "text", which may equal a short secret by chance.
	structural bool
	// matches and matched describe the current string.
	matches []match
	matched [ruleCount]bool
	// reported counts each rule's findings, and actions caches each rule's action. Both last for the whole message.
	reported [ruleCount]uint8
	actions  [ruleCount]guarding.Action
	// modeLookups counts how often the "mode" of an elicitation request has been looked up; see maxModeLookups.
	modeLookups int

	// text is a reusable buffer for the current string's decoded text.
	text   []byte
	layers [maxDepth + 1]*layer
	reader phrases.Reader
}

// match is a span of a string that matched a rule.
type match struct {
	rule        ruleID
	start, end  int
	description string
}

// layer is one level of decoding. The layer at depth 0 is the string itself, and each deeper layer is a text that
// was encoded inside the one above.
type layer struct {
	depth  int
	source []byte
	// folded is the folded piece of source that starts at offset. Only the matches that start between from and to are
	// reported; the rest of the piece is margin.
	folded           []byte
	offset, from, to int
	folder           fold.Folder
	// windows are the parts of folded that are checked for hostile sentences.
	windows []window
	// decoded is a reusable buffer for the text of the next deeper layer.
	decoded []byte
	// spacedEnd and leakEnd are the ends of the last run of spaced letters and of the last credential.
	spacedEnd, leakEnd int
}

type window struct{ start, end int }

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func (in *Inspector) newScanner() *scanner {
	s, _ := scanners.Get().(*scanner)
	*s = scanner{inspector: in, matches: s.matches[:0], text: s.text, layers: s.layers, reader: s.reader}
	return s
}

// release returns the scanner to the pool, without its references to the message.
func (s *scanner) release() {
	for _, l := range s.layers {
		if l != nil {
			l.source, l.folded = nil, nil
		}
	}
	s.memory = nil
	scanners.Put(s)
}

func (s *scanner) layer(depth int) *layer {
	if s.layers[depth] == nil {
		s.layers[depth] = &layer{depth: depth}
	}
	return s.layers[depth]
}

// actionFor returns a rule's action under the stack's overrides, which it looks up once for each message.
func (s *scanner) actionFor(id ruleID) guarding.Action {
	if s.actions[id] == "" {
		s.actions[id] = rules[id].action
		if s.inspector.action != nil {
			s.actions[id] = s.inspector.action(rules[id].id, rules[id].action)
		}
	}
	return s.actions[id]
}

// needsMatch reports whether another match of a rule could change the verdict.
func (s *scanner) needsMatch(id ruleID) bool {
	action := s.actionFor(id)
	return action == guarding.Redact || action != guarding.Pass && !s.matched[id] && s.reported[id] < maxFindings
}

// add records a match, unless it could not change the verdict.
func (s *scanner) add(m match) {
	if s.needsMatch(m.rule) && (len(s.matches) < maxMatches || !s.matched[m.rule]) {
		s.matches, s.matched[m.rule] = append(s.matches, m), true
	}
}

// addFolded adds a match, given by its offsets in the folded piece. If description is empty, an excerpt is used
// instead.
func (s *scanner) addFolded(l *layer, id ruleID, start, end int, description string) {
	if !s.needsMatch(id) {
		return
	}
	start, end = l.sourceRange(start, end)
	if start < l.from || start >= l.to {
		return
	}
	if description == "" && !s.matched[id] && s.reported[id] < maxFindings {
		description = s.inspector.excerpt(l.source, start, end)
	}
	s.add(match{id, start, end, description})
}

// sourceRange maps a range of l.folded to the range of l.source that it came from.
func (l *layer) sourceRange(start, end int) (int, int) {
	start, end = l.folder.SourceRange(start, end)
	return l.offset + start, l.offset + end
}

// scanString scans a string, and replaces s.matches with its matches.
func (s *scanner) scanString(text []byte) {
	s.matches, s.matched = s.matches[:0], [ruleCount]bool{}
	if len(text) >= terms.MinLength-1 {
		s.scanLayer(0, text)
	}
	if s.memory != nil && !s.structural {
		s.memory.Find(text, func(start, end int) {
			s.add(match{credentialInResult, start, end, "a credential that was redacted before"})
		})
	}
	// Some matches may have been dropped, so widen one redaction to cover the whole string.
	if len(s.matches) >= maxMatches {
		first := slices.IndexFunc(s.matches, func(m match) bool { return s.actionFor(m.rule) == guarding.Redact })
		if first >= 0 {
			s.matches[first].start, s.matches[first].end = 0, len(text)
		}
	}
}

// scanLayer scans a text at one level of decoding, and adds its matches to s.matches.
func (s *scanner) scanLayer(depth int, text []byte) {
	// Search for secrets before folding too, because folding can mistake a secret's first character for the end of an
	// escape.
	for _, secret := range s.inspector.secrets {
		if !secret.Common || !s.structural {
			secret.Find(text, func(start, end int) { s.add(match{s.credentialRule(), start, end, givenSecretLabel}) })
		}
	}
	if depth == 0 && len(text) >= 2*minParallelSize {
		s.scanInParallel(text)
	} else {
		s.scanPieces(depth, text, 0, len(text))
	}
}

// scanPieces finds the matches that start in text[from:to].
func (s *scanner) scanPieces(depth int, text []byte, from, to int) {
	l := s.layer(depth)
	l.source = text
	for l.from = from; l.from < to; l.from = l.to {
		l.to = min(to, l.from+pieceSize)
		l.offset = runeStart(text, max(0, l.from-marginBefore))
		l.folded = l.folder.Fold(text[l.offset:runeStart(text, min(len(text), l.to+marginAfter))])
		s.scanPiece(l)
	}
}

// runeStart moves an offset back to the start of the UTF-8 character that contains it.
func runeStart(text []byte, offset int) int {
	for back := offset; back > 0 && back < len(text) && offset-back < utf8.UTFMax; back-- {
		if utf8.RuneStart(text[back]) {
			return back
		}
	}
	return offset
}

// scanPiece applies every rule for the current part of the message to the folded piece in l.
func (s *scanner) scanPiece(l *layer) {
	l.windows, l.spacedEnd, l.leakEnd = l.windows[:0], 0, 0
	s.inspector.cues().Find(l.folded, func(c cue, start, end int) { s.examineCue(l, c, start, end) })
	s.scanEncoded(l)
	if s.part == inArgument {
		s.scanPaths(l)
	}
	if !s.part.canInstruct() {
		return
	}
	s.scanSentences(l)
	s.scanHidden(l)
	if len(l.folded) >= len("![](//a?b={c})") {
		s.scanImages(l)
	}
	if !s.isKey && s.needsMatch(personalData) {
		leaks.Personal(l.folded, func(p leaks.Leak) { s.addFolded(l, personalData, p.Start, p.End, p.Description) })
	}
}
