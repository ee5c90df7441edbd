package pins

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpm/guard/frame"
)

// Sign says whether something comes, goes, changes or stays.
type Sign string

// The signs.
const (
	Added    Sign = "+"
	Removed  Sign = "-"
	Reworded Sign = "~"
	Kept     Sign = " "
)

// Difference is how one definition changes.
type Difference struct {
	Key
	Sign Sign `json:"sign"`
	// Varies says that it is pinned on each machine from now on, so there is no text to show.
	Varies bool   `json:"varies,omitempty"`
	Lines  []Line `json:"lines,omitempty"`
}

// Line is one sentence or other value of a definition.
type Line struct {
	Sign Sign `json:"sign"`
	// Field is where it stands, such as inputSchema.properties.path.description; empty for the main text.
	Field string `json:"field,omitempty"`
	Text  string `json:"text"`
}

// Compare lists what differs between two catalogs. Where there was nothing
// before, it shows the prose and leaves out the schemas' structure.
func Compare(before, after Catalog) []Difference {
	var differences []Difference
	for _, key := range (Catalog{Varying: slices.Concat(before.keys(), after.keys())}).keys() {
		old, now := before.Find(key), after.Find(key)
		difference := Difference{Key: key, Sign: Reworded, Varies: after.Varies(key)}
		switch {
		case slices.Equal(old, now) && before.Varies(key) == after.Varies(key):
			continue
		case len(old) == 0 && !before.Varies(key):
			difference.Sign = Added
		case len(now) == 0 && !difference.Varies:
			difference.Sign = Removed
		}
		if len(before.Definitions) == 0 {
			difference.Lines = slices.DeleteFunc(fields(now), func(line Line) bool { return !isProse(line) })
		} else if len(now) > 0 {
			difference.Lines = changedLines(fields(old), fields(now))
		}
		differences = append(differences, difference)
	}
	return differences
}

func isProse(line Line) bool {
	const longestWord = 48
	return line.Field == "" || len(line.Text) > longestWord ||
		strings.ContainsFunc(line.Text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// fields returns each value of the definitions whole.
func fields(definitions []Definition) []Line {
	var lines []Line
	for _, definition := range definitions {
		lines = appendFields(lines, "", definition.Value())
	}
	seen := map[Line]bool{}
	return slices.DeleteFunc(lines, func(line Line) bool {
		again := seen[line]
		seen[line] = true
		return again || line.Field == "name"
	})
}

func appendFields(lines []Line, field string, value frame.Value) []Line {
	const longestField = 256
	before := len(lines)
	for key, member := range value.Members() {
		// A long path would be repeated for every value below it.
		if name := strings.TrimPrefix(field+"."+key.Text(), "."); len(name) <= longestField {
			lines = appendFields(lines, name, member)
		} else {
			lines = append(lines, Line{Sign: Added, Field: field, Text: string(key) + ":" + string(member)})
		}
	}
	if value.Kind() == frame.Array && strings.ContainsRune(string(value), '{') && len(field) < longestField {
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

// changedLines shows each sentence that comes or goes, after the one that it follows.
func changedLines(before, after []Line) []Line {
	old := map[string][]string{}
	for _, line := range before {
		old[line.Field] = append(old[line.Field], line.Text)
	}
	var order []string
	now := map[string][]string{}
	for _, line := range after {
		order, now[line.Field] = append(order, line.Field), append(now[line.Field], line.Text)
	}
	for _, line := range before {
		order = append(order, line.Field)
	}
	var lines []Line
	for _, field := range order {
		lines = append(lines, changedSentences(field, strings.Join(old[field], "\n"), strings.Join(now[field], "\n"),
			len(old[field]) == 0 != (len(now[field]) == 0))...)
		delete(old, field)
		delete(now, field)
	}
	return lines
}

func changedSentences(field, before, after string, oneSided bool) []Line {
	if before == after && !oneSided {
		return nil
	}
	old, now := sentences(before), sentences(after)
	gone, come := surplus(old, now), surplus(now, old)
	var lines []Line
	for i, j := 0, 0; i < len(old) || j < len(now); {
		switch {
		case i < len(old) && gone[i]:
			lines, i = append(lines, Line{Removed, field, old[i]}), i+1
		case j < len(now) && come[j]:
			lines, j = append(lines, Line{Added, field, now[j]}), j+1
		case old[i] != now[j]:
			lines, i, j = append(lines, Line{Removed, field, old[i]}, Line{Added, field, now[j]}), i+1, j+1
		default:
			i, j = i+1, j+1
			if i < len(old) && gone[i] || j < len(now) && come[j] {
				lines = append(lines, Line{Kept, field, old[i-1]})
			}
		}
	}
	if len(lines) == 0 { // Only spaces differ.
		return []Line{{Removed, field, strconv.Quote(before)}, {Added, field, strconv.Quote(after)}}
	}
	return lines
}

// surplus marks the sentences that the others have no match for.
func surplus(sentences, others []string) []bool {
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

func sentences(text string) []string {
	var all []string
	start := 0
	for at, r := range text {
		end := at + utf8.RuneLen(r)
		stop := unicode.Is(unicode.Sentence_Terminal, r) && (r > '~' || strings.HasPrefix(text[end:], " "))
		if stop || r == '\n' || end >= len(text) {
			all, start = append(all, strings.Trim(text[start:min(end, len(text))], " \n")), end
		}
	}
	return slices.DeleteFunc(all, func(sentence string) bool { return sentence == "" })
}
