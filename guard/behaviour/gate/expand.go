package gate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expandFields expands a command's words. A word that starts with an unquoted variable or substitution is split at
// spaces.
func (s *scan) expandFields(words []*syntax.Word) []string {
	fields := make([]string, 0, len(words))
	defer func(outer bool) { s.keepsBackslashes = outer }(s.keepsBackslashes)
	for _, word := range words {
		s.keepsBackslashes = len(fields) > 0 && takesWindowsPaths(programName(fields[0]))
		text := s.expandWord(word)
		// A backslash before a space does not join two words of a Windows command, as in "D:\ /q".
		splits := s.keepsBackslashes && word.Lit() != ""
		switch word.Parts[0].(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			splits = true
		}
		if splits {
			fields = slices.AppendSeq(fields, strings.FieldsSeq(text))
		} else {
			fields = append(fields, text)
		}
	}
	return fields
}

// expandWord expands a word as far as possible without running anything, and scans any commands inside it.
func (s *scan) expandWord(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	const quoted = false
	return s.expandParts(word.Parts, quoted)
}

func (s *scan) expandParts(parts []syntax.WordPart, quoted bool) string {
	if len(parts) == 1 {
		return s.expandPart(parts[0], quoted)
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(s.expandPart(part, quoted))
	}
	return text.String()
}

// unknownText is a placeholder for the output of a substitution that cannot be predicted.
const unknownText = "$_"

// expandPart expands one piece of a word, such as a literal or a variable. quoted is true inside double quotes.
func (s *scan) expandPart(part syntax.WordPart, quoted bool) string {
	switch part := part.(type) {
	case *syntax.Lit:
		if s.keepsBackslashes && !quoted {
			return part.Value
		}
		return unescape(part.Value, quoted)
	case *syntax.SglQuoted:
		if !part.Dollar {
			return part.Value
		}
		return decodeEscapes(part.Value)
	case *syntax.DblQuoted:
		const inQuotes = true
		return s.expandParts(part.Parts, inQuotes)
	case *syntax.ParamExp:
		// A form such as ${NAME:-...} or NAME[...] can contain commands.
		if !part.Short || part.Index != nil {
			s.scanNested(part, "")
		}
		return s.expandVariable(part)
	case *syntax.CmdSubst:
		return substitutionText(s.scanStatements(part.Stmts, ""))
	}
	return substitutionText(s.scanNested(part, ""))
}

func substitutionText(out string) string { return cmp.Or(strings.TrimRight(out, "\n"), unknownText) }

// expandVariable returns the value that the script gave a variable, or else a default that looks like an option, as in
// ${FLAGS:--rf}. Any other variable stays as $NAME.
func (s *scan) expandVariable(expansion *syntax.ParamExp) string {
	if expansion.Param == nil {
		return unknownText
	}
	if value, set := s.variables[expansion.Param.Value]; set && s.spend(len(value)) {
		return value
	}
	fallback := expansion.Exp
	if fallback != nil && fallback.Op == syntax.DefaultUnsetOrNull && fallback.Word != nil &&
		strings.HasPrefix(fallback.Word.Lit(), "-") {
		return fallback.Word.Lit()
	}
	return "$" + expansion.Param.Value
}

// assign records the values that a script gives to variables. An array's elements are joined with spaces.
func (s *scan) assign(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		value := s.expandWord(assignment.Value)
		if assignment.Array != nil {
			for _, element := range assignment.Array.Elems {
				if item := s.expandWord(element.Value); s.spend(len(value)) {
					value += " " + item
				}
			}
		}
		if assignment.Name != nil && !assignment.Naked {
			s.setVariable(assignment.Name.Value, value)
		}
	}
}

func (s *scan) setVariable(name, value string) {
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	s.variables[name] = value
}

// unescape removes the shell's backslash escapes. quoted is true inside double quotes.
func unescape(text string, quoted bool) string {
	// The backslashes in a Windows path are separators, not escapes.
	if !strings.Contains(text, `\`) || strings.Contains(text, `:\`) || strings.HasPrefix(text, `.\`) ||
		strings.HasPrefix(text, `~\`) || strings.Contains(text, `\\.\`) || strings.Contains(text, `%\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// decodeEscapes decodes escapes such as \n and \x41, as $'...' and printf do.
func decodeEscapes(text string) string {
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil {
			r, rest = rune(text[0]), text[1:]
		}
		out.WriteRune(r)
		text = rest
	}
	return out.String()
}
