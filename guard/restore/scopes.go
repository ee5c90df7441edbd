package restore

import (
	"hash/maphash"
	"sort"
	"strings"

	"mcpm/spec/lazy"
)

// scope is a hash of the names that enclose a position in a text, outermost first. The zero scope is the top level.
type scope uint64

var scopeSeed = maphash.MakeSeed()

// enter returns the scope of the named part inside s.
func (s scope) enter(name string) scope {
	if name == "" {
		return s
	}
	type step struct {
		outer scope
		name  string
	}
	return scope(maphash.Comparable(scopeSeed, step{s, name}))
}

// outline holds the scopes of a text in any format. It recognises the sections of INI and TOML, the indented keys of
// YAML, and the names before brackets in JSON and code. A wrong guess at the format is harmless, because an outline is
// only compared with the outline of another version of the same text.
type outline struct {
	// changes lists the offsets at which the scope changes, in order. section is the scope of the current [section].
	changes []scopeChange
	section scope
	// keys and brackets hold the keys and brackets that are currently open, outermost first.
	keys     []openKey
	brackets []openBracket
}

type scopeChange struct {
	offset int
	scope  scope
}

type openKey struct {
	indent int
	scope  scope
}

type openBracket struct {
	closer byte
	scope  scope
}

var (
	// sectionLine matches a section's heading in INI or TOML, and keyLine matches a YAML key that opens a block.
	sectionLine = lazy.Regexp(`^\[\[?([\w.:/@"' -]+)\]\]?\s*(?:[#;].*)?$`)
	keyLine     = lazy.Regexp(`^["']?([\w.$/@-]+)["']?:(?:\s+[|>&][\w+-]*)?\s*(?:#.*)?$`)
)

// outlineOf reads the structure of a text. It skips comments, and the line numbers that some tools add.
func outlineOf(text string) *outline {
	o, end := &outline{}, 0
	for line := range strings.Lines(text) {
		end += len(line)
		line = lineNumber().ReplaceAllString(strings.TrimPrefix(line, "\uFEFF"), "")
		unindented := strings.TrimLeft(line, " \t-")
		if strings.TrimSpace(unindented) == "" || unindented[0] == '#' || strings.HasPrefix(unindented, "//") {
			continue
		}
		if len(o.brackets) == 0 {
			o.readHeading(strings.TrimSpace(unindented), len(line)-len(unindented))
			o.recordChange(end - len(line))
		}
		o.readBrackets(unindented, end-len(unindented))
	}
	return o
}

// scopeAt returns the scope at an offset in the text.
func (o *outline) scopeAt(offset int) scope {
	later := sort.Search(len(o.changes), func(i int) bool { return o.changes[i].offset > offset })
	if later == 0 {
		return 0
	}
	return o.changes[later-1].scope
}

func (o *outline) current() scope {
	switch {
	case len(o.brackets) > 0:
		return o.brackets[len(o.brackets)-1].scope
	case len(o.keys) > 0:
		return o.keys[len(o.keys)-1].scope
	}
	return o.section
}

func (o *outline) recordChange(offset int) {
	o.changes = append(o.changes, scopeChange{offset, o.current()})
}

// readHeading updates the open keys and the section for a line such as "key:" or "[section]".
func (o *outline) readHeading(line string, indent int) {
	for len(o.keys) > 0 && o.keys[len(o.keys)-1].indent >= indent {
		o.keys = o.keys[:len(o.keys)-1]
	}
	if key := keyLine().FindStringSubmatch(line); key != nil {
		o.keys = append(o.keys, openKey{indent, o.current().enter(key[1])})
	}
	// A redaction marker on a line of its own looks like a section's heading, but is not one.
	if section := sectionLine().FindStringSubmatch(line); section != nil && !strings.HasPrefix(section[1], "redacted") {
		o.section, o.keys = scope(0).enter(section[1]), nil
	}
}

// readBrackets opens and closes scopes for the brackets in a line, outside quotes. offset is where the line starts in
// the text.
func (o *outline) readBrackets(line string, offset int) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch kind := strings.IndexByte("{[(", line[i]); {
		case line[i] == '\\':
			i++
		case line[i] == '"':
			quoted = !quoted
		case quoted:
		case kind >= 0:
			o.brackets = append(o.brackets, openBracket{"}])"[kind], o.current().enter(lastName(line[:i]))})
			o.recordChange(offset + i + 1)
		case len(o.brackets) > 0 && line[i] == o.brackets[len(o.brackets)-1].closer:
			o.brackets = o.brackets[:len(o.brackets)-1]
			o.recordChange(offset + i + 1)
		}
	}
}

// lastName returns the name at the end of a text, as in `"prod": ` or `client = connect`.
func lastName(text string) string {
	text = strings.TrimRight(text, " \t:=>\"'")
	return text[strings.LastIndexAny(text, " \t\"'{}[](),;=")+1:]
}
