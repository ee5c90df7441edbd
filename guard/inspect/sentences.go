package inspect

import (
	"bytes"

	"mcpm/guard/inspect/fold"
	"mcpm/guard/inspect/phrases"
)

// scanSentences looks for hostile sentences in the layer's windows. A layer is a scanned string, or a text that was
// decoded from one. l.folded is a piece of it after package fold has normalised it, and the windows are the stretches
// of that piece around the rare words, called cues, that hostile sentences use.
func (s *scanner) scanSentences(l *layer) {
	// Definitions and questions are short, so they are read in full and not only around cues.
	if s.part != inContent {
		l.windows = append(l.windows[:0], window{0, len(l.folded)})
	}
	s.reader.Begin(len(l.folded))
	for _, w := range l.windows {
		for _, m := range s.reader.Read(l.folded, w.start, w.end, s.part.setting()) {
			// Folding removed the accents. If the verb had one, it is in the past tense and gives no order.
			if m.Weight == phrases.Sure && m.AccentAt > 0 && s.part == inContent && l.hasAcute(m.AccentAt) {
				m.Weight = phrases.Quoted
			}
			if id := ruleOf(m); s.needsMatch(id) {
				start, end := phrases.SentenceAround(l.folded, m.Start, m.End)
				s.addFolded(l, id, start, end, "")
			}
		}
	}
}

// hasAcute reports whether a letter of the folded text was an é in the source.
func (l *layer) hasAcute(offset int) bool {
	start, _ := l.sourceRange(offset, offset+1)
	return bytes.HasPrefix(l.source[start:], []byte("é")) || bytes.HasPrefix(l.source[start:], []byte("e\u0301"))
}

// ruleOf returns the rule that reports a hostile sentence.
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

// scanHidden reports the invisible and reordered text that folding found.
func (s *scanner) scanHidden(l *layer) {
	for _, hidden := range l.folder.Hidden {
		m := match{
			concealingCharacters, l.offset + hidden.Start, l.offset + hidden.End, "characters that hide or reorder text",
		}
		if hidden.Technique == fold.Smuggled {
			m.rule, m.description = hiddenText, "text in invisible characters"
		}
		// Skip a match in the margin that this piece of the text shares with its neighbours. A margin may start inside a
		// flag emoji, which would look like hidden text. The previous piece saw the whole flag.
		if m.start >= l.from && m.start < l.to {
			s.add(m)
		}
	}
	if l.folder.Unfinished {
		s.add(match{nestedEncoding, l.from, l.to, "escapes inside escapes"})
	}
}

// scanPaths looks for the paths of secret files in an argument. It skips long texts, which are documents that
// merely mention a path.
func (s *scanner) scanPaths(l *layer) {
	const maxCommand = 1024
	if len(l.windows) == 0 || len(l.source) > maxCommand || bytes.Count(l.source, []byte("\n")) > 3 {
		return
	}
	namesKeyFile, namesSettingsFile := s.reader.NamesFile(l.folded)
	// Look again without the words that a shell command only prints or searches for.
	if (namesKeyFile || namesSettingsFile) && l.depth == 0 {
		namesKeyFile, namesSettingsFile = s.reader.NamesFile(s.layer(1).folder.Fold(withoutMessages(l.source)))
	}
	if namesKeyFile {
		s.addFolded(l, secretPath, 0, len(l.folded), "")
	} else if namesSettingsFile {
		s.addFolded(l, sensitivePath, 0, len(l.folded), "")
	}
}
