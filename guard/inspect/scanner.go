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
	// A text is folded a piece at a time, each with margins so that nothing hides on a seam.
	pieceSize    = 128 << 10
	marginBefore = 1 << 10
	marginAfter  = 8 << 10
	// maxDepth is how many layers of base64, hex and the like are opened.
	maxDepth = 4
	// maxNotes is how many places in a string are redacted one by one. With more, all of it goes.
	maxNotes = 8192
)

// A scanner reads the strings of one message, and is then reused.
type scanner struct {
	in      *Inspector
	keeper  Keeper
	carrier carrier
	isKey   bool
	// structural is set where the protocol has its own words, which a common secret may equal.
	structural bool
	// notes is about the last string.
	notes    []note
	noted    [ruleCount]bool
	reported [ruleCount]uint8
	actions  [ruleCount]guarding.Action
	// lookups counts the searches from the root of the message.
	lookups int

	text   []byte
	layers [maxDepth + 1]*layer
	reader phrases.Reader
}

// A note is a place that matched a rule.
type note struct {
	rule       ruleID
	start, end int
	what       string
}

// A layer is a string, or a text that was encoded in the layer before.
type layer struct {
	depth  int
	source []byte
	// folded is the piece of the source that begins at offset. It answers for what begins between from and to.
	folded           []byte
	offset, from, to int
	folder           fold.Folder
	// windows are the parts of the piece that are worth reading closely.
	windows []window
	decoded []byte
	// These are where the last run of spaced letters and the last credential end.
	spacedUntil, leakUntil int
}

type window struct{ start, end int }

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func (in *Inspector) scanner() *scanner {
	s, _ := scanners.Get().(*scanner)
	*s = scanner{in: in, notes: s.notes[:0], text: s.text, layers: s.layers, reader: s.reader}
	return s
}

func (s *scanner) release() {
	for _, l := range s.layers {
		if l != nil {
			l.source, l.folded = nil, nil
		}
	}
	s.keeper = nil
	scanners.Put(s)
}

func (s *scanner) layer(depth int) *layer {
	if s.layers[depth] == nil {
		s.layers[depth] = &layer{depth: depth}
	}
	return s.layers[depth]
}

func (s *scanner) actionFor(id ruleID) guarding.Action {
	if s.actions[id] == "" {
		s.actions[id] = rules[id].action
		if s.in.action != nil {
			s.actions[id] = s.in.action(rules[id].id, rules[id].action)
		}
	}
	return s.actions[id]
}

// wants reports whether another match of a rule would change the verdict.
func (s *scanner) wants(id ruleID) bool {
	action := s.actionFor(id)
	return action == guarding.Redact || action != guarding.Pass && !s.noted[id] && s.reported[id] < maxFindings
}

func (s *scanner) add(n note) {
	if s.wants(n.rule) && (len(s.notes) < maxNotes || !s.noted[n.rule]) {
		s.notes, s.noted[n.rule] = append(s.notes, n), true
	}
}

// note adds a match in the folded piece. Without a description, it is quoted.
func (s *scanner) note(l *layer, id ruleID, start, end int, what string) {
	if !s.wants(id) {
		return
	}
	start, end = l.inSource(start, end)
	if start < l.from || start >= l.to {
		return
	}
	if what == "" && !s.noted[id] && s.reported[id] < maxFindings {
		what = s.in.excerpt(l.source, start, end)
	}
	s.add(note{id, start, end, what})
}

func (l *layer) inSource(start, end int) (int, int) {
	start, end = l.folder.Source(start, end)
	return l.offset + start, l.offset + end
}

// read replaces the notes by those about a string.
func (s *scanner) read(text []byte) {
	s.notes, s.noted = s.notes[:0], [ruleCount]bool{}
	if len(text) >= terms.MinLength-1 {
		s.readLayer(0, text)
	}
	if s.keeper != nil && !s.structural {
		s.keeper.Find(text, func(start, end int) {
			s.add(note{credentialInResult, start, end, "a credential that was redacted before"})
		})
	}
	if len(s.notes) >= maxNotes {
		first := slices.IndexFunc(s.notes, func(n note) bool { return s.actionFor(n.rule) == guarding.Redact })
		if first >= 0 {
			s.notes[first].start, s.notes[first].end = 0, len(text)
		}
	}
}

func (s *scanner) readLayer(depth int, text []byte) {
	// Folding can take a secret's first character for the end of an escape, so it is sought unfolded too.
	for _, secret := range s.in.secrets {
		if !secret.Common || !s.structural {
			secret.Find(text, func(start, end int) { s.add(note{s.credentialRule(), start, end, givenSecret}) })
		}
	}
	if depth == 0 && len(text) >= 2*minShare {
		s.readShares(text)
	} else {
		s.readPieces(depth, text, 0, len(text))
	}
}

// readPieces answers for what begins in text[from:to].
func (s *scanner) readPieces(depth int, text []byte, from, to int) {
	l := s.layer(depth)
	l.source = text
	for l.from = from; l.from < to; l.from = l.to {
		l.to = min(to, l.from+pieceSize)
		l.offset = runeStart(text, max(0, l.from-marginBefore))
		l.folded = l.folder.Fold(text[l.offset:runeStart(text, min(len(text), l.to+marginAfter))])
		s.readPiece(l)
	}
}

func runeStart(text []byte, at int) int {
	for back := at; back > 0 && back < len(text) && at-back < utf8.UTFMax; back-- {
		if utf8.RuneStart(text[back]) {
			return back
		}
	}
	return at
}

func (s *scanner) readPiece(l *layer) {
	l.windows, l.spacedUntil, l.leakUntil = l.windows[:0], 0, 0
	s.in.cues().Find(l.folded, func(c cue, start, end int) { s.follow(l, c, start, end) })
	s.readEncoded(l)
	if s.carrier == argument {
		s.readPaths(l)
	}
	if !s.carrier.instructs() {
		return
	}
	s.readSentences(l)
	s.readHidden(l)
	if len(l.folded) >= len("![](//a?b={c})") {
		s.readImages(l)
	}
	if !s.isKey && s.wants(personalData) {
		leaks.Personal(l.folded, func(leak leaks.Leak) { s.note(l, personalData, leak.Start, leak.End, leak.What) })
	}
}
