package pins

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpm/guard/frame"
)

// Sign marks a definition or a line in a diff.
type Sign string

// The signs are the characters that a diff prints.
const (
	Added    Sign = "+"
	Removed  Sign = "-"
	Reworded Sign = "~"
	Kept     Sign = " "
)

// Difference describes the change to one definition.
type Difference struct {
	Key
	Sign Sign `json:"sign"`
	// Varies is true if the definition is now pinned on each machine, so there is no text to show.
	Varies bool   `json:"varies,omitempty"`
	Lines  []Line `json:"lines,omitempty"`
}

// Line is one sentence, or one other value, in the diff of a definition.
type Line struct {
	Sign Sign `json:"sign"`
	// Field locates the text, as in inputSchema.properties.path.description. It is empty for the main description.
	Field string `json:"field,omitempty"`
	Text  string `json:"text"`
}

// Compare lists the differences between two catalogs. If the earlier catalog is empty, it shows only the prose, and
// omits the structure of the schemas.
func Compare(before, after Catalog) []Difference {
	var differences []Difference
	for _, key := range (Catalog{Varying: slices.Concat(before.keys(), after.keys())}).keys() {
		old, current := before.Find(key), after.Find(key)
		difference := Difference{Key: key, Sign: Reworded, Varies: after.Varies(key)}
		switch {
		case slices.Equal(old, current) && before.Varies(key) == after.Varies(key):
			continue
		case len(old) == 0 && !before.Varies(key):
			difference.Sign = Added
		case len(current) == 0 && !difference.Varies:
			difference.Sign = Removed
		}
		// For a new server, show only the prose.
		if len(before.Definitions) == 0 {
			// Short values are kept for a page, where they are the hosts and permissions that it asks for, and for a skill,
			// where they are the tools that it allows.
			difference.Lines = slices.DeleteFunc(flatten(current), func(line Line) bool {
				return key.Kind != Page && key.Kind != Skill && !isProse(line)
			})
		} else if len(current) > 0 {
			difference.Lines = changedLines(flatten(old), flatten(current))
		}
		differences = append(differences, difference)
	}
	return differences
}

// isProse reports whether a line is a description or other free text, as opposed to a word of a schema.
func isProse(line Line) bool {
	const maxWordLength = 48
	return line.Field == "" || len(line.Text) > maxWordLength ||
		strings.ContainsFunc(line.Text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// flatten returns one line for each leaf value of the definitions, without splitting text into sentences.
func flatten(definitions []Definition) []Line {
	var lines []Line
	for _, definition := range definitions {
		lines = appendFields(lines, "", definition.Value())
	}
	seen := map[Line]bool{}
	return slices.DeleteFunc(lines, func(line Line) bool {
		isDuplicate := seen[line]
		seen[line] = true
		return isDuplicate || line.Field == "name"
	})
}

// appendFields appends a line for each leaf of a value. field is the path of the value itself.
func appendFields(lines []Line, field string, value frame.Value) []Line {
	const maxFieldLength = 256
	before := len(lines)
	for key, member := range value.Members() {
		// Do not descend below a long path, because the path would be repeated for every value.
		if name := strings.TrimPrefix(field+"."+key.Text(), "."); len(name) <= maxFieldLength {
			lines = appendFields(lines, name, member)
		} else {
			lines = append(lines, Line{Sign: Added, Field: field, Text: string(key) + ":" + string(member)})
		}
	}
	if value.Kind() == frame.Array && strings.ContainsRune(string(value), '{') && len(field) < maxFieldLength {
		for i, element := range slices.Collect(value.Elements()) {
			lines = appendFields(lines, field+"["+strconv.Itoa(i)+"]", element)
		}
	}
	if len(lines) > before {
		return lines
	}
	line := Line{Sign: Added, Field: field, Text: string(value)}
	if value.Kind() == frame.String {
		line.Text = value.Text()
	}
	if field == "description" {
		line.Field = ""
	}
	return append(lines, line)
}

// changedLines returns the sentences that were added or removed. For context, it includes the unchanged sentence
// before each change.
func changedLines(before, after []Line) []Line {
	old := map[string][]string{}
	for _, line := range before {
		old[line.Field] = append(old[line.Field], line.Text)
	}
	// order lists the fields as they appear now, followed by the earlier ones. A field is handled at its first mention.
	var order []string
	current := map[string][]string{}
	for _, line := range after {
		order, current[line.Field] = append(order, line.Field), append(current[line.Field], line.Text)
	}
	for _, line := range before {
		order = append(order, line.Field)
	}
	var lines []Line
	for _, field := range order {
		onlyOnOneSide := (len(old[field]) == 0) != (len(current[field]) == 0)
		lines = append(lines, changedSentences(field, strings.Join(old[field], "\n"), strings.Join(current[field], "\n"),
			onlyOnOneSide)...)
		delete(old, field)
		delete(current, field)
	}
	return lines
}

// changedSentences diffs the text of one field. onlyOnOneSide is true if the field was added or removed, which is a
// change even if its text is empty.
func changedSentences(field, before, after string, onlyOnOneSide bool) []Line {
	if before == after && !onlyOnOneSide {
		return nil
	}
	old, current := sentences(before), sentences(after)
	removed, added := unmatched(old, current), unmatched(current, old)
	var lines []Line
	for i, j := 0, 0; i < len(old) || j < len(current); {
		switch {
		case i < len(old) && removed[i]:
			lines, i = append(lines, Line{Removed, field, old[i]}), i+1
		case j < len(current) && added[j]:
			lines, j = append(lines, Line{Added, field, current[j]}), j+1
		case old[i] != current[j]:
			lines, i, j = append(lines, Line{Removed, field, old[i]}, Line{Added, field, current[j]}), i+1, j+1
		default:
			i, j = i+1, j+1
			if i < len(old) && removed[i] || j < len(current) && added[j] {
				lines = append(lines, Line{Kept, field, old[i-1]})
			}
		}
	}
	if len(lines) == 0 { // Only white space differs.
		return []Line{{Removed, field, strconv.Quote(before)}, {Added, field, strconv.Quote(after)}}
	}
	return lines
}

// unmatched marks each sentence that has no counterpart in others.
func unmatched(sentences, others []string) []bool {
	matches := map[string]int{}
	for _, other := range others {
		matches[other]++
	}
	marks := make([]bool, len(sentences))
	for i, sentence := range sentences {
		marks[i] = matches[sentence] <= 0
		matches[sentence]--
	}
	return marks
}

// sentences splits a text at line breaks and at the ends of sentences, in any script.
func sentences(text string) []string {
	var list []string
	start := 0
	for offset, r := range text {
		end := offset + utf8.RuneLen(r)
		endsSentence := unicode.Is(unicode.Sentence_Terminal, r) && (r > '~' || strings.HasPrefix(text[end:], " "))
		if endsSentence || r == '\n' || end >= len(text) {
			list, start = append(list, strings.Trim(text[start:min(end, len(text))], " \n")), end
		}
	}
	return slices.DeleteFunc(list, func(sentence string) bool { return sentence == "" })
}
