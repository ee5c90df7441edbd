package inspect

import (
	"strconv"
	"strings"
	"unicode"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

const (
	// maxExcerpt limits the bytes that a finding quotes. The other two limit the keys and the depth of its path.
	maxExcerpt   = 160
	maxKeyLength = 48
	maxPathSteps = 12
)

// excerpt quotes part of a text. It always redacts credentials, even if the stack overrides those rules.
func (in *Inspector) excerpt(text []byte, start, end int) string {
	// Scan a margin around the excerpt, because a credential that is cut off would not be recognised.
	const margin = 4096
	excerptEnd := runeStart(text, min(end, start+maxExcerpt))
	scanStart := max(0, start-margin)
	around := text[scanStart:min(len(text), excerptEnd+margin)]

	s := in.newScanner()
	defer s.release()
	s.part = inPlainText
	s.actions[credentialInResult], s.actions[possibleCredential] = guarding.Redact, guarding.Redact
	s.scanString(around)
	redacted := replaceSpans(around, start-scanStart, max(start, excerptEnd)-scanStart, s.redactions())
	quoted := strings.Fields(string(redacted))
	if excerptEnd < end {
		quoted = append(quoted, "...")
	}
	return truncate(printable.Line(strings.Join(quoted, " ")), 2*maxExcerpt)
}

func truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// formatPath formats a path for a log or a model. It replaces any key that is not a simple name.
func (in *Inspector) formatPath(path frame.Path) string {
	var out strings.Builder
	for _, step := range path[:min(len(path), maxPathSteps)] {
		if step.Key == nil {
			out.WriteString("[" + strconv.Itoa(step.Index) + "]")
			continue
		}
		if out.Len() > 0 {
			out.WriteByte('.')
		}
		if key := unquoted(step.Key); isName(key) && in.excerpt(key, 0, len(key)) == string(key) {
			out.Write(key)
		} else {
			out.WriteString("(key)")
		}
	}
	if len(path) > maxPathSteps {
		out.WriteString("...")
	}
	return out.String()
}

// isName reports whether a key is a short ASCII identifier, which is too short to carry an instruction.
func isName(key []byte) bool {
	const maxWords = 3
	return len(key) > 0 && len(key) <= maxKeyLength && len(strings.Fields(splitWords(key))) <= maxWords &&
		!strings.ContainsFunc(string(key), func(r rune) bool {
			return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./$", r)
		})
}
