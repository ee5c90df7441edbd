package inspect

import (
	"mcpm/guard/frame"
	"mcpm/guard/inspect/leaks"
	"mcpm/spec/guarding"
)

// Redact hides the credentials in plain text. Such text cannot be refused, so a rule that would block or ask
// redacts instead.
func (in *Inspector) Redact(text []byte) (clean []byte, findings []Finding) {
	s := in.plainScanner()
	defer s.release()
	s.scanString(text)
	if len(s.matches) == 0 {
		return text, nil
	}
	var verdict Verdict
	s.report(&verdict, nil)
	return replaceSpans(text, 0, len(text), s.redactions()), verdict.Findings
}

// RedactJSON returns a copy of a value with [Inspector.Redact] applied to every string and key.
func (in *Inspector) RedactJSON(value frame.Value) frame.Value {
	var edits []frame.Edit
	value.Walk(func(_ frame.Path, text frame.Value, _ bool) bool {
		if clean, found := in.Redact(text.AppendText(nil)); len(found) > 0 {
			edits = append(edits, frame.Edit{Old: text, New: frame.AppendString(nil, string(clean))})
		}
		return true
	})
	return frame.Splice(value, edits)
}

// plainScanner returns a scanner for plain text, on which no credential rule is stricter than redact.
func (in *Inspector) plainScanner() *scanner {
	s := in.newScanner()
	s.part = inPlainText
	for _, id := range [...]ruleID{credentialInResult, possibleCredential} {
		if s.actionFor(id).Stricter(guarding.Redact) {
			s.actions[id] = guarding.Redact
		}
	}
	return s
}

// replaceSpans returns text[start:end] with markers in place of the spans.
func replaceSpans(text []byte, start, end int, spans []match) (out []byte) {
	for _, m := range spans {
		if m.end > start && m.start < end {
			out = append(append(out, text[start:max(start, m.start)]...), plainMarker(m.rule)...)
			start = min(end, m.end)
		}
	}
	return append(out, text[start:end]...)
}

// maxKeyLines is the most lines that are treated as part of a private key whose footer never arrives.
const maxKeyLines = 200

// Stream redacts text line by line. It keeps a private key hidden from its header to its footer.
type Stream struct {
	in *Inspector
	// keyLines is how many more lines may belong to the current private key.
	keyLines int
}

// Stream returns a new Stream, which is not safe for concurrent use.
func (in *Inspector) Stream() *Stream { return &Stream{in: in} }

// Redact is like [Inspector.Redact], for the next line of the stream.
func (st *Stream) Redact(line []byte) (clean []byte, findings []Finding) {
	clean, findings = st.in.Redact(line)
	opens := leaks.OpensKey(line)
	if st.keyLines == 0 && !opens {
		return clean, findings
	}
	s := st.in.plainScanner()
	defer s.release()
	action := s.actionFor(credentialInResult)
	if opens {
		st.keyLines = maxKeyLines
		if action != guarding.Pass && len(findings) == 0 {
			findings = []Finding{{Rule: rules[credentialInResult].id, Action: action, Excerpt: "a private key"}}
		}
		return clean, findings
	}
	st.keyLines--
	if leaks.ClosesKey(line) {
		st.keyLines = 0
	}
	if start, end, found := leaks.KeyPart(clean); found && action == guarding.Redact {
		clean = replaceSpans(clean, 0, len(clean), []match{{rule: credentialInResult, start: start, end: end}})
	}
	return clean, findings
}
