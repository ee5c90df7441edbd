package inspect

import (
	"bytes"
	"slices"
	"strconv"

	"mcpm/guard/frame"
	"mcpm/guard/inspect/leaks"
	"mcpm/spec/guarding"
)

// maxFindings is how many findings of one rule a verdict holds.
const maxFindings = 3

func (in *Inspector) judge(
	root frame.Value, index frame.Index, keeper Keeper, carrierAt func(frame.Path) carrier,
) Verdict {
	s := in.scanner()
	defer s.release()
	s.keeper = keeper
	verdict := Verdict{Action: guarding.Pass}
	var edits []frame.Edit
	renamed := false
	index.Walk(root, func(path frame.Path, value frame.Value, isKey bool) bool {
		s.carrier, s.isKey = carrierAt(path), isKey
		if s.carrier == unread {
			return true
		}
		s.structural = isKey || len(in.secrets) > 0 && isProtocolWord(path, value)
		text := s.unescape(value, index)
		s.read(text)
		s.readField(root, path, text)
		if len(s.notes) == 0 {
			return true
		}
		s.report(&verdict, path)
		if spans := s.redactions(); len(spans) > 0 && !isID(path) {
			edits = append(edits, s.redact(path, value, text, spans, len(edits))...)
			renamed = renamed || isKey
		}
		return true
	})
	if len(edits) > 0 {
		verdict.Redacted = frame.Splice(root, edits)
	}
	if renamed {
		// Only a server that wrote the marker itself can make two keys the same.
		if _, err := frame.Parse(verdict.Redacted); err != nil {
			verdict.Action, verdict.Redacted = guarding.Block, nil
			for i := range verdict.Findings {
				if f := &verdict.Findings[i]; f.Action == guarding.Redact {
					f.Action = guarding.Block
				}
			}
		}
	}
	return verdict
}

// redact returns the edits for one string, after so many others.
func (s *scanner) redact(path frame.Path, value frame.Value, text []byte, spans []note, earlier int) []frame.Edit {
	if !s.isKey && isBlob(path) {
		if clean, isBase64 := s.redactBlob(text, spans); isBase64 {
			return []frame.Edit{{Old: value[1 : len(value)-1], New: clean}}
		}
	}
	suffix := ""
	if s.isKey {
		suffix = "#" + strconv.Itoa(earlier+1) // It keeps redacted keys apart.
	}
	return redactString(value, spans, func(n note) string { return s.markerFor(text, n) + suffix })
}

// isID reports whether a string pairs a reply with its request, and so must stay as it is.
func isID(path frame.Path) bool { return len(path) == 1 && isAt(path, 0, "id") }

func isProtocolWord(path frame.Path, value frame.Value) bool {
	const maxWord = 40
	return len(value) <= maxWord && isAt(path, -1, "type", "role", "method", "resultType", "mimeType")
}

func (s *scanner) unescape(value frame.Value, index frame.Index) []byte {
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	if text, known := index.Text(value); known {
		return text
	}
	s.text = value.AppendText(slices.Grow(s.text[:0], len(value)))
	return s.text
}

// readField applies the rules that depend on a string's name.
func (s *scanner) readField(root frame.Value, path frame.Path, text []byte) {
	if s.carrier == definition && isParameter(path, s.isKey) {
		s.readParameter(text)
	}
	if s.carrier == form {
		s.readForm(root, path, text)
	}
	const maxName = 64
	if s.isKey || len(path) == 0 || s.carrier == argument || len(s.notes) > 0 {
		return
	}
	if name := path[len(path)-1].Key; len(name) <= maxName && leaks.Named(name, text) {
		s.add(note{rule: possibleCredential, end: len(text), what: "a random value with a secret's name"})
	}
}

// report adds a finding for each rule that the last string matched.
func (s *scanner) report(verdict *Verdict, path frame.Path) {
	var done [ruleCount]bool
	for _, n := range s.notes {
		if done[n.rule] || s.reported[n.rule] == maxFindings {
			continue
		}
		done[n.rule] = true
		s.reported[n.rule]++
		action := s.actionFor(n.rule)
		verdict.Findings = append(verdict.Findings, Finding{rules[n.rule].id, action, s.in.spell(path), n.what})
		if action.Stricter(verdict.Action) {
			verdict.Action = action
		}
	}
}
