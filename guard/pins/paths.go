package pins

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// PathRef stands in a pin for a folder whose path differs between checkouts and machines.
type PathRef string

// These are the references that a pin can have.
const (
	// RootRef is the stack's folder, or the project folder that the client works in.
	RootRef PathRef = "${path.root}"
	// RootNameRef is the last part of that folder's path.
	RootNameRef   PathRef = "${path.root_name}"
	HomeRef       PathRef = "${path.home}"
	RepositoryRef PathRef = "${path.repository}"
	// PackageRef is the folder that the server's package runs from.
	PackageRef PathRef = "${path.package}"
)

// pathRefs is in order of preference, for a folder that several references stand for.
var pathRefs = []PathRef{RootRef, HomeRef, RepositoryRef, PackageRef, RootNameRef}

const (
	refStart = "${path."
	// escapedRefStart replaces refStart where a server itself wrote it, so that no server can forge a reference.
	escapedRefStart = "$" + refStart
)

// Paths holds the folders that each reference stands for in one run of a server.
//
// A template is a definition in which references take the place of those folders.
type Paths map[PathRef][]string

// Template returns a definition's template. It returns false if no template stands for exactly that definition.
func (p Paths) Template(definition Definition) (Definition, bool) {
	spellings := p.spellings()
	var out strings.Builder
	for rest := definition.JSON; rest != ""; {
		replacement, length := rest[:1], 1
		if strings.HasPrefix(rest, refStart) {
			replacement, length = escapedRefStart, len(refStart)
		} else if i := slices.IndexFunc(spellings, func(s spelling) bool { return s.starts(rest) }); i >= 0 {
			replacement, length = string(spellings[i].ref), len(spellings[i].text)
		}
		out.WriteString(replacement)
		rest = rest[length:]
	}
	template := Definition{Key: definition.Key, JSON: out.String()}
	return template, json.Valid([]byte(template.JSON)) && matchTemplate(spellings, template.JSON, definition.JSON)
}

// Matches reports whether a definition is the template with each reference replaced by one of its folders.
func (p Paths) Matches(template, definition Definition) bool {
	return template.Key == definition.Key && matchTemplate(p.spellings(), template.JSON, definition.JSON)
}

// withoutNames leaves out [RootNameRef]. A folder's name is often an ordinary word, such as "web", so it can be matched
// where a template has the reference, but must not be searched for to make a template.
func (p Paths) withoutNames() Paths {
	p = maps.Clone(p)
	delete(p, RootNameRef)
	return p
}

// HasPathRef reports whether a template refers to any folder.
func HasPathRef(template Definition) bool {
	_, ref, _ := cutRef(template.JSON)
	return ref != ""
}

// cutRef splits a template at its first reference, and unescapes the text before it. The reference is empty if
// there is none.
func cutRef(template string) (literal string, ref PathRef, rest string) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(template, refStart)
		if !found {
			return out.String() + before, "", ""
		}
		unescaped, isEscaped := strings.CutSuffix(before, "$")
		out.WriteString(unescaped)
		for _, known := range pathRefs {
			if rest, isRef := strings.CutPrefix(template[len(before):], string(known)); isRef && !isEscaped {
				return out.String(), known, rest
			}
		}
		out.WriteString(refStart)
		template = after
	}
}

func matchTemplate(spellings []spelling, template, text string) bool {
	// One folder's path can start with another's, so every offset that the match may have reached is tracked.
	offsets := []int{0}
	for len(offsets) > 0 {
		literal, ref, rest := cutRef(template)
		if ref == "" {
			return slices.ContainsFunc(offsets, func(offset int) bool { return text[offset:] == literal })
		}
		next := map[int]bool{}
		for _, offset := range offsets {
			after, hasLiteral := strings.CutPrefix(text[offset:], literal)
			for _, s := range spellings {
				if hasLiteral && s.ref == ref && strings.HasPrefix(after, s.text) {
					next[offset+len(literal)+len(s.text)] = true
				}
			}
		}
		template, offsets = rest, slices.Collect(maps.Keys(next))
	}
	return false
}

// spelling is one way to write a folder's path inside a canonical JSON string.
type spelling struct {
	ref  PathRef
	text string
}

// starts reports whether text starts with the whole path, and not with a longer name, as /home/alice is to /home/al.
func (s spelling) starts(text string) bool {
	rest, found := strings.CutPrefix(text, s.text)
	return found && (rest == "" || !isAlphanumeric(rest[0]) && rest[0] != '_' && rest[0] != '-')
}

// spellings returns every spelling of every folder, longest first.
func (p Paths) spellings() []spelling {
	var all []spelling
	for _, ref := range pathRefs {
		for _, path := range p[ref] {
			if strings.Trim(path, `/\`) == "" {
				continue
			}
			slashed := strings.ReplaceAll(path, `\`, "/")
			if !strings.Contains(path, "/") && slashed != path {
				// A file URL has a slash before the drive letter of a Windows path.
				all = append(all, spellingsInURL(ref, "/"+slashed)...)
			}
			all = append(all, spellingsInURL(ref, slashed)...)
			// A description may quote JSON, in which the path is then escaped twice.
			all = append(all, spelling{ref, inJSON(path)}, spelling{ref, inJSON(inJSON(path))})
		}
	}
	slices.SortStableFunc(all, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
	return slices.Compact(all)
}

// spellingsInURL returns a path unencoded, and as Node's old and new pathToFileURL and Python's as_uri encode it.
func spellingsInURL(ref PathRef, path string) []spelling {
	all := []spelling{{ref, inJSON(path)}}
	for _, kept := range []string{"/:-._~!$&'()*+,;=@[]^|", "/:-._!$&'()*+,;=@", "/:-._~"} {
		var encoded []byte
		for _, b := range []byte(path) {
			if isAlphanumeric(b) || strings.IndexByte(kept, b) >= 0 {
				encoded = append(encoded, b)
			} else {
				encoded = fmt.Appendf(encoded, "%%%02X", b)
			}
		}
		all = append(all, spelling{ref, string(encoded)})
	}
	return all
}

// inJSON returns text as it appears between the quotes of a canonical JSON string.
func inJSON(text string) string {
	quoted, _ := json.Marshal(text) // Marshalling a string cannot fail.
	canonical := canonicalText(quoted)
	return string(canonical[1 : len(canonical)-1])
}

func isAlphanumeric(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}
