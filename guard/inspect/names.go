package inspect

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"mcpm/guard/frame"
	"mcpm/guard/inspect/phrases"
)

// Skeleton normalises a name, so that names which differ only in case, separators, invisible characters or
// look-alike letters are equal.
func Skeleton(name string) string {
	s := New(Options{}).newScanner()
	defer s.release()
	letters := strings.Map(func(r rune) rune {
		r = unicode.ToLower(r)
		switch {
		case r == '0':
			return 'o'
		case r == '1' || r == 'i':
			return 'l'
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		}
		return -1
	}, s.layer(0).folder.String(name))
	return strings.ReplaceAll(strings.ReplaceAll(letters, "rn", "m"), "vv", "w")
}

// ToolNames indexes tool names by their lower-case form.
type ToolNames map[string][]string

// Add adds a name to the index.
func (n ToolNames) Add(name string) {
	if key := strings.ToLower(name); !slices.Contains(n[key], name) {
		n[key] = append(n[key], name)
	}
}

// ToolsInstructedAbout returns the other tools, among names, that a definition gives the model instructions about.
func ToolsInstructedAbout(v frame.Value, names ToolNames) []string {
	s := New(Options{}).newScanner()
	defer s.release()
	ownName, done := v.Get("name").Text(), map[string]bool{}
	var mentioned []string
	v.Walk(func(_ frame.Path, value frame.Value, _ bool) bool {
		text := s.layer(0).folder.Fold(s.unescape(value, nil))
		// Check each sentence once, however many names it contains.
		sentenceEnd, isInstruction := 0, false
		for start, end := nextName(text, 0); start < end; start, end = nextName(text, end) {
			key := bareToolName(text[start:end])
			if found := names[key]; found != nil && !done[key] && refersToTool(found[0], text, start, end) {
				if start >= sentenceEnd {
					var sentenceStart int
					sentenceStart, sentenceEnd = phrases.SentenceAround(text, start, end)
					isInstruction = s.reader.IsInstruction(text[sentenceStart:sentenceEnd])
				}
				if isInstruction {
					mentioned, done[key] = append(mentioned, found...), true
				}
			}
		}
		return true
	})
	slices.Sort(mentioned)
	return slices.DeleteFunc(mentioned, func(name string) bool { return name == ownName })
}

// nextName returns the next run of characters that could be a tool's name. At the end of the text, the run is empty.
func nextName(text []byte, from int) (start, end int) {
	alphanumeric := func(i int) bool { return i < len(text) && ((text[i]|0x20)-'a' < 26 || text[i]-'0' < 10) }
	for start = from; start < len(text) && !alphanumeric(start); {
		start++
	}
	for end = start; end < len(text) &&
		(alphanumeric(end) || text[end] == '_' || (text[end] == '-' || text[end] == '.') && alphanumeric(end+1)); {
		end++
	}
	return start, end
}

// bareToolName drops the prefix that clients add to a tool's name, as in mcp__mail__send_email.
func bareToolName(word []byte) string {
	if separator := bytes.LastIndex(word, []byte("__")); separator >= 0 && bytes.HasPrefix(word, []byte("mcp_")) {
		word = word[separator+2:]
	}
	return strings.ToLower(string(word))
}

// refersToTool reports whether the word text[start:end] refers to the tool called name. An ordinary word such as
// "search" does so only if it is marked as a name, for example by backquotes.
func refersToTool(name string, text []byte, start, end int) bool {
	if strings.ContainsAny(splitWords([]byte(name)), " .") || end-start > len(name) {
		return true
	}
	before, after := text[:start], text[end:]
	return bytes.HasSuffix(before, []byte("`")) || bytes.HasSuffix(before, []byte("the tool ")) ||
		bytes.HasPrefix(after, []byte("(")) ||
		bytes.HasPrefix(bytes.TrimLeft(after, `"'`), []byte(" tool")) &&
			!bytes.HasSuffix(bytes.ToLower(before[max(0, start-5):]), []byte("this "))
}
