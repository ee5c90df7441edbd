package inspect

import (
	"bytes"
	"slices"
	"strconv"

	"mcpm/guard/frame"
	"mcpm/guard/inspect/leaks"
	"mcpm/spec/guarding"
)

// maxFindings is the most findings that a verdict holds for one rule.
const maxFindings = 3

// inspectValue scans every string and key in root. partAt says which part of the message a path is in.
func (in *Inspector) inspectValue(
	root frame.Value, index frame.Index, memory RedactionMemory, partAt func(frame.Path) messagePart,
) Verdict {
	s := in.newScanner()
	defer s.release()
	s.memory = memory
	verdict := Verdict{Action: guarding.Pass}
	var edits []frame.Edit
	keyRedacted := false
	index.Walk(root, func(path frame.Path, value frame.Value, isKey bool) bool {
		s.part, s.isKey = partAt(path), isKey
		if s.part == notScanned {
			return true
		}
		s.structural = isKey || len(in.secrets) > 0 && isProtocolWord(path, value)
		text := s.unescape(value, index)
		s.scanString(text)
		s.scanByKey(root, path, text)
		if len(s.matches) == 0 {
			return true
		}
		s.report(&verdict, path)
		if spans := s.redactions(); len(spans) > 0 && !isID(path) {
			edits = append(edits, s.redact(path, value, text, spans, len(edits))...)
			keyRedacted = keyRedacted || isKey
		}
		return true
	})
	if len(edits) > 0 {
		verdict.Redacted = frame.Splice(root, edits)
	}
	if keyRedacted {
		// Redacting a key creates a duplicate key only if the server itself wrote the marker as a key. Block such a
		// message.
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

// redact returns the edits that replace the spans in one string. value is the string as JSON, and text is the same
// decoded. editCount is the number of edits made to the message so far.
func (s *scanner) redact(path frame.Path, value frame.Value, text []byte, spans []match, editCount int) []frame.Edit {
	if !s.isKey && isBlob(path) {
		if clean, isBase64 := s.redactBlob(text, spans); isBase64 {
			return []frame.Edit{{Old: value[1 : len(value)-1], New: clean}}
		}
	}
	suffix := ""
	if s.isKey {
		suffix = "#" + strconv.Itoa(editCount+1) // The suffix keeps redacted keys distinct.
	}
	return redactString(value, spans, func(m match) string { return s.markerFor(text, m) + suffix })
}

// isID reports whether a path is the message's id, which must never be changed.
func isID(path frame.Path) bool { return len(path) == 1 && hasKeyAt(path, 0, "id") }

// isProtocolWord reports whether a value is a short word that the protocol defines, such as "text" or "user".
func isProtocolWord(path frame.Path, value frame.Value) bool {
	const maxWord = 40
	return len(value) <= maxWord && hasKeyAt(path, -1, "type", "role", "method", "resultType", "mimeType")
}

// unescape returns the text of a JSON string. The result may share memory with the message or with s.text.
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

// scanByKey applies the rules that depend on a string's key.
func (s *scanner) scanByKey(root frame.Value, path frame.Path, text []byte) {
	if s.part == inDefinition && isParameter(path, s.isKey) {
		s.scanParameterName(text)
	}
	if s.part == inForm {
		s.scanFormField(root, path, text)
	}
	const maxName = 64
	// Last, look for a random value under a key that suggests a secret, unless the string has matched already.
	if s.isKey || len(path) == 0 || s.part == inArgument || len(s.matches) > 0 {
		return
	}
	if name := path[len(path)-1].Key; len(name) <= maxName && leaks.LooksLikeNamedSecret(name, text) {
		s.add(match{rule: possibleCredential, end: len(text), description: "a random value with a secret's name"})
	}
}

// report adds a finding for each rule that the current string matched.
func (s *scanner) report(verdict *Verdict, path frame.Path) {
	var done [ruleCount]bool
	for _, m := range s.matches {
		if done[m.rule] || s.reported[m.rule] == maxFindings {
			continue
		}
		done[m.rule] = true
		s.reported[m.rule]++
		action := s.actionFor(m.rule)
		verdict.Findings = append(verdict.Findings,
			Finding{rules[m.rule].id, action, s.inspector.formatPath(path), m.description})
		if action.Stricter(verdict.Action) {
			verdict.Action = action
		}
	}
}
