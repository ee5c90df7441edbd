package restore

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/guard/marker"
)

// Call is a call of a tool.
type Call struct {
	Tool string
	// Parameters are those that the tool declares; nil if they are not known.
	Parameters []string
	Arguments  frame.Value
}

// ResourceRead is the call that the reading of a resource amounts to.
func ResourceRead(uri frame.Value) Call {
	if uri.Kind() != frame.String {
		return Call{}
	}
	return Call{Tool: "read", Arguments: slices.Concat([]byte(`{"uri":`), uri, []byte("}"))}
}

// A place is the one file or record that a call reads or writes: a digest of what the tool's name says
// that it works on, and of every argument that could say where. The zero place is none.
type place [sha256.Size]byte

type access int

const (
	neither access = iota
	reads
	writes
)

// These are the words of a name that do not say what it works on. All others do, so that
// get_note and update_note agree, and read_file agrees with neither send_file nor write_page.
var (
	readVerbs  = strings.Fields("read get view cat open show load fetch")
	writeVerbs = strings.Fields(
		"write edit replace update patch save put set create modify insert append overwrite rewrite")
	fillers = strings.Fields("file files text content contents block line lines multiple multi str string resource " +
		"editor based tool literal by path in or and to")
)

func accessOf(words tools.Name) access {
	switch {
	case words.Has(writeVerbs...):
		return writes
	case words.Has(readVerbs...):
		return reads
	}
	return neither
}

// Writes reports whether a tool's name says that it stores what it is given.
func Writes(tool string) bool { return accessOf(tools.Split(tool)) == writes }

// maxLocator is the length of the longest argument that says where.
const maxLocator = 4096

// locator gathers what a call says about its place.
type locator struct {
	// words are those of the tool's name, and of the arguments that choose what it does.
	words, chosen tools.Name
	parts, paths  []string
	unclear       bool
}

func (c Call) place() (place, access) {
	l := locator{words: tools.Split(c.Tool)}
	if accessOf(l.words) == neither && !l.words.Has("editor", "file") {
		return place{}, neither
	}
	for key, value := range c.Arguments.Members() {
		name, known := key.Text(), len(l.parts)+len(l.paths)
		l.take(name, value)
		// A server ignores an argument that it does not know, which could then name any place as a decoy.
		if len(l.parts)+len(l.paths) > known && c.Parameters != nil && !slices.Contains(c.Parameters, name) {
			l.unclear = true
		}
	}
	if l.unclear || len(l.paths) > 1 || len(l.parts)+len(l.paths) == 0 {
		return place{}, neither
	}
	does := accessOf(l.chosen)
	if does == neither {
		does = accessOf(l.words)
	}
	nouns := slices.DeleteFunc(slices.Concat(l.words, l.chosen), func(word string) bool {
		return slices.Contains(readVerbs, word) || slices.Contains(writeVerbs, word) || slices.Contains(fillers, word)
	})
	slices.Sort(nouns)
	slices.Sort(l.parts)
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q", nouns, l.paths, l.parts)), does
}

func (l *locator) take(key string, value frame.Value) {
	switch name, kind := tools.Split(key), value.Kind(); {
	case kind == frame.Null:
	case kind == frame.Bool:
		if string(value) == "true" && name.Has("regex", "regexp", "public", "publish", "share", "url") {
			l.chosen = append(l.chosen, name...)
		}
	case namesFile(name):
		l.takePaths(value)
	case kind == frame.String && len(value) <= maxLocator && slices.Contains(selectors, name.Last()):
		l.chosen = append(l.chosen, tools.Split(value.Text())...)
	case (kind == frame.Object || kind == frame.Array) && marker.MayHold(value):
		l.takeInside(value)
	case isText(name), isDetail(name):
	case kind == frame.String && marker.Carried(value.Text()):
	case len(value) > maxLocator:
		l.unclear = true
	default:
		if key == "ref" {
			key = "branch"
		}
		l.parts = append(l.parts, key+"="+string(value))
	}
}

var selectors = []string{"command", "action", "operation", "mode"}

// takeInside reads a list of edits or a record, which is what is written unless it names a place of its own.
func (l *locator) takeInside(value frame.Value) {
	value.Walk(func(path frame.Path, _ frame.Value, isKey bool) bool {
		l.unclear = l.unclear || isKey && namesFile(tools.Split(keyOf(path)))
		return !l.unclear
	})
}

func (l *locator) takePaths(value frame.Value) {
	all := []frame.Value{value}
	if value.Kind() == frame.Array {
		all = slices.Collect(value.Elements())
	}
	if len(all) != 1 || all[0].Kind() != frame.String || len(all[0]) > maxLocator {
		l.unclear = true
		return
	}
	path := all[0].Text()
	if address, err := url.Parse(path); err == nil && address.Scheme == "file" && address.Host == "" {
		path = address.Path
	}
	// Only the server knows where a relative path starts, and where ".." leads after a link.
	l.paths = append(l.paths, strings.TrimPrefix(strings.ReplaceAll(path, "/./", "/"), "./"))
}

// namesFile leaves out the folders, which say where together with a file's name.
func namesFile(name tools.Name) bool {
	if name.Has("project", "repo", "root", "workspace", "dir", "dirs", "directory", "directories", "folder", "cwd",
		"workdir") {
		return name.Has("in") && name.Has("path")
	}
	return name.IsPath() || name.Last() == "uri"
}

// isText reports whether an argument or a member of a result is the text of a file, or a part of it.
func isText(name tools.Name) bool {
	return isOld(name) || slices.Contains([]string{
		"content", "contents", "text", "body", "data", "value", "result", "new", "replace", "replacement", "repl",
	}, name.Last()) || name.Has("new") && name.Has("str", "string")
}

// isOld reports whether an argument is the text that an edit looks for.
func isOld(name tools.Name) bool {
	rest := slices.DeleteFunc(slices.Clone(name), func(word string) bool {
		return word == "text" || word == "str" || word == "string" || word == "content" || word == "value"
	})
	return len(rest) == 1 && rest.Has("old", "search", "find", "needle", "original")
}

// isDetail reports whether an argument says how much or in what way, and not where.
func isDetail(name tools.Name) bool {
	return name.Has("head", "tail", "offset", "length", "limit", "line", "lines", "range", "encoding", "max",
		"replacements", "occurrences", "sha", "message", "description", "explanation", "instruction", "origin")
}

// keyOf returns the name of the member that a string is, or is an element of.
func keyOf(path frame.Path) string {
	const maxKey = 256
	for _, step := range slices.Backward(path) {
		if step.Key != nil {
			if len(step.Key) > maxKey {
				break
			}
			return step.Key.Text()
		}
	}
	return ""
}
