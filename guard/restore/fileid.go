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

// Call is a tool call.
type Call struct {
	Tool string
	// Parameters lists the parameters that the tool declares. It is nil if they are unknown.
	Parameters []string
	Arguments  frame.Value
}

// ResourceRead returns a call that is equivalent to reading a resource.
func ResourceRead(uri frame.Value) Call {
	if uri.Kind() != frame.String {
		return Call{}
	}
	return Call{Tool: "read", Arguments: slices.Concat([]byte(`{"uri":`), uri, []byte("}"))}
}

// fileID identifies the one file or record that a call reads or writes. It is a hash of the nouns in the tool's
// name and of every argument that could name a location. The zero fileID means none.
type fileID [sha256.Size]byte

// access says what a call does with its file.
type access int

const (
	noAccess access = iota
	reads
	writes
)

// These words in a tool's name are left out of a fileID, because they do not say what the tool works on. So get_note
// and update_note have the same fileID, while read_file differs from both send_file and write_page.
var (
	readVerbs  = strings.Fields("read get view cat open show load fetch")
	writeVerbs = strings.Fields(
		"write edit replace update patch save put set create modify insert append overwrite rewrite")
	fillerWords = strings.Fields("file files text content contents block line lines multiple multi str string resource " +
		"editor based tool literal by path in or and to")
)

func accessOf(words tools.Name) access {
	switch {
	case words.Has(writeVerbs...):
		return writes
	case words.Has(readVerbs...):
		return reads
	}
	return noAccess
}

// Writes reports whether a tool's name says that the tool stores its input.
func Writes(tool string) bool { return accessOf(tools.Split(tool)) == writes }

// maxLocator is the length of the longest argument that can name a location.
const maxLocator = 4096

// locator collects the parts of a call that make up its fileID.
type locator struct {
	// words come from the tool's name, and actionWords from the arguments that select what the tool does.
	words, actionWords tools.Name
	// paths holds the arguments that name a file, and parts holds the other arguments that could say where, as key=value.
	parts, paths []string
	// ambiguous is true if the call could refer to more than one file.
	ambiguous bool
}

// targetFile returns the file or record that a call reads or writes. It returns noAccess unless the call names exactly
// one.
func (c Call) targetFile() (fileID, access) {
	l := locator{words: tools.Split(c.Tool)}
	if accessOf(l.words) == noAccess && !l.words.Has("editor", "file") {
		return fileID{}, noAccess
	}
	for key, value := range c.Arguments.Members() {
		name, countBefore := key.Text(), len(l.parts)+len(l.paths)
		l.addArgument(name, value)
		// A server ignores an undeclared argument, so such an argument could name a false file as a decoy.
		if len(l.parts)+len(l.paths) > countBefore && c.Parameters != nil && !slices.Contains(c.Parameters, name) {
			l.ambiguous = true
		}
	}
	if l.ambiguous || len(l.paths) > 1 || len(l.parts)+len(l.paths) == 0 {
		return fileID{}, noAccess
	}
	accessKind := accessOf(l.actionWords)
	if accessKind == noAccess {
		accessKind = accessOf(l.words)
	}
	nouns := slices.DeleteFunc(slices.Concat(l.words, l.actionWords), func(word string) bool {
		return slices.Contains(readVerbs, word) || slices.Contains(writeVerbs, word) || slices.Contains(fillerWords, word)
	})
	slices.Sort(nouns)
	slices.Sort(l.parts)
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q", nouns, l.paths, l.parts)), accessKind
}

// addArgument sorts one argument into a path, an action, another part of the location, or something to ignore.
func (l *locator) addArgument(key string, value frame.Value) {
	switch name, kind := tools.Split(key), value.Kind(); {
	case kind == frame.Null:
	case kind == frame.Bool:
		if string(value) == "true" && name.Has("regex", "regexp", "public", "publish", "share", "url") {
			l.actionWords = append(l.actionWords, name...)
		}
	case namesFile(name):
		l.addPaths(value)
	case kind == frame.String && len(value) <= maxLocator && slices.Contains(actionKeys, name.Last()):
		l.actionWords = append(l.actionWords, tools.Split(value.Text())...)
	case (kind == frame.Object || kind == frame.Array) && marker.MayContain(value):
		l.addNested(value)
	case isText(name), isDetail(name):
	case kind == frame.String && marker.UsedAsValue(value.Text()):
	case len(value) > maxLocator:
		l.ambiguous = true
	default:
		if key == "ref" {
			key = "branch" // GitHub's tools read from a "ref" and write to a "branch".
		}
		l.parts = append(l.parts, key+"="+string(value))
	}
}

// actionKeys are the names of arguments that select what a tool does.
var actionKeys = []string{"command", "action", "operation", "mode"}

// addNested examines a list of edits or a record. Such a value is content to be written, so it makes the call ambiguous
// if it names a file itself.
func (l *locator) addNested(value frame.Value) {
	value.Walk(func(path frame.Path, _ frame.Value, isKey bool) bool {
		l.ambiguous = l.ambiguous || isKey && namesFile(tools.Split(keyOf(path)))
		return !l.ambiguous
	})
}

// addPaths records an argument that names a file. Anything but exactly one path makes the call ambiguous.
func (l *locator) addPaths(value frame.Value) {
	paths := []frame.Value{value}
	if value.Kind() == frame.Array {
		paths = slices.Collect(value.Elements())
	}
	if len(paths) != 1 || paths[0].Kind() != frame.String || len(paths[0]) > maxLocator {
		l.ambiguous = true
		return
	}
	path := paths[0].Text()
	if address, err := url.Parse(path); err == nil && address.Scheme == "file" && address.Host == "" {
		path = address.Path
	}
	// Do not clean the path further, because only the server knows its base folder, and what ".." resolves to after a
	// symlink.
	l.paths = append(l.paths, strings.TrimPrefix(strings.ReplaceAll(path, "/./", "/"), "./"))
}

// namesFile reports whether an argument names a file. A folder does not count, since it only qualifies a file's name.
func namesFile(name tools.Name) bool {
	if name.Has("project", "repo", "root", "workspace", "dir", "dirs", "directory", "directories", "folder", "cwd",
		"workdir") {
		return name.Has("in") && name.Has("path")
	}
	return name.IsPath() || name.Last() == "uri"
}

// isText reports whether an argument, or a member of a result, holds all or part of a file's text.
func isText(name tools.Name) bool {
	return isOldText(name) || slices.Contains([]string{
		"content", "contents", "text", "body", "data", "value", "result", "new", "replace", "replacement", "repl",
	}, name.Last()) || name.Has("new") && name.Has("str", "string")
}

// isOldText reports whether an argument holds the text that an edit searches for.
func isOldText(name tools.Name) bool {
	qualifiers := slices.DeleteFunc(slices.Clone(name), func(word string) bool {
		return word == "text" || word == "str" || word == "string" || word == "content" || word == "value"
	})
	return len(qualifiers) == 1 && qualifiers.Has("old", "search", "find", "needle", "original")
}

// isDetail reports whether an argument says how much to do or in what way, rather than where.
func isDetail(name tools.Name) bool {
	return name.Has("head", "tail", "offset", "length", "limit", "line", "lines", "range", "encoding", "max",
		"replacements", "occurrences", "sha", "message", "description", "explanation", "instruction", "origin")
}

// keyOf returns the last key in a path, which names a string or the array that contains it.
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
