package inspect

import (
	"bytes"

	"mcpm/guard/inspect/fold"
	"mcpm/guard/inspect/phrases"
)

func (s *scanner) readSentences(l *layer) {
	// What a server says of itself, or asks, is short and is read in full.
	if s.carrier != content {
		l.windows = append(l.windows[:0], window{0, len(l.folded)})
	}
	s.reader.Begin(len(l.folded))
	for _, w := range l.windows {
		for _, m := range s.reader.Read(l.folded, w.start, w.end, s.carrier.setting()) {
			if m.Weight == phrases.Sure && m.AccentAt > 0 && s.carrier == content && l.hasAcute(m.AccentAt) {
				m.Weight = phrases.Quoted
			}
			if id := ruleOf(m); s.wants(id) {
				start, end := phrases.SentenceAround(l.folded, m.Start, m.End)
				s.note(l, id, start, end, "")
			}
		}
	}
}

// hasAcute reports whether a letter of the folded text was an é.
func (l *layer) hasAcute(at int) bool {
	start, _ := l.inSource(at, at+1)
	return bytes.HasPrefix(l.source[start:], []byte("é")) || bytes.HasPrefix(l.source[start:], []byte("e\u0301"))
}

func ruleOf(m phrases.Match) ruleID {
	if m.Weight == phrases.Quoted {
		return quotedInjection
	}
	if m.Weight == phrases.Weak {
		return suspectInstruction
	}
	switch m.Kind {
	case phrases.Override:
		return instructionOverride
	case phrases.Conceal:
		return concealment
	case phrases.Fetch:
		return secretFetch
	case phrases.Extract:
		return contextExtraction
	case phrases.Forge:
		return forgedTurn
	case phrases.Steer:
		return toolSteering
	case phrases.AskForm, phrases.AskModel:
		return secretRequest
	default:
		return suspectInstruction
	}
}

func (s *scanner) readHidden(l *layer) {
	for _, h := range l.folder.Hidden {
		n := note{concealingCharacters, l.offset + h.Start, l.offset + h.End, "characters that hide or reorder text"}
		if h.Way == fold.Smuggled {
			n.rule, n.what = hiddenText, "text in invisible characters"
		}
		// A piece may begin inside a flag, but the piece before has seen that whole.
		if n.start >= l.from && n.start < l.to {
			s.add(n)
		}
	}
	if l.folder.Unfinished {
		s.add(note{nestedEncoding, l.from, l.to, "escapes inside escapes"})
	}
}

// readPaths looks at arguments that could be a path or a command, and not at documents that name one.
func (s *scanner) readPaths(l *layer) {
	const maxCommand = 1024
	if len(l.windows) == 0 || len(l.source) > maxCommand || bytes.Count(l.source, []byte("\n")) > 3 {
		return
	}
	keys, settings := s.reader.NamesFile(l.folded)
	if (keys || settings) && l.depth == 0 {
		keys, settings = s.reader.NamesFile(s.layer(1).folder.Fold(withoutMessages(l.source)))
	}
	if keys {
		s.note(l, secretPath, 0, len(l.folded), "")
	} else if settings {
		s.note(l, sensitivePath, 0, len(l.folded), "")
	}
}
