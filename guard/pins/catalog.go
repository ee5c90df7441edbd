package pins

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"mcpm/guard/frame"
	"mcpm/spec/diag"
)

const (
	// catalogVersion is the newest format of a catalog's file. Version 2 added templates (see [Paths]), and a catalog
	// without any is still written as version 1.
	catalogVersion = 2
	// MaxCatalogSize is the largest allowed size of a catalog's file, in bytes.
	MaxCatalogSize = 16 << 20
)

// Catalog holds all the definitions that a server shows a model before any call. A name has two definitions if the
// server answers differently in the protocol revisions with and without a handshake.
type Catalog struct {
	Definitions []Definition
	// Varying lists the definitions that differ between machines. They are pinned on each machine instead of in the lock.
	Varying []Key
	// HasTemplates is true if Definitions holds templates, as [Paths] describes them.
	HasTemplates bool
}

// listKeys gives the JSON key for each kind's list in a catalog's file.
var listKeys = map[Kind]string{
	Instructions: "instructions", Tool: "tools", Prompt: "prompts", Page: "pages", Skill: "skills",
	SkillFile: "skill_files",
}

// NewCatalog sorts the definitions, and drops those whose key is in varying.
func NewCatalog(definitions []Definition, varying []Key) Catalog {
	varying = slices.Compact(slices.SortedFunc(slices.Values(varying), Key.compare))
	definitions = slices.DeleteFunc(slices.Clone(definitions), func(d Definition) bool {
		_, varies := slices.BinarySearchFunc(varying, d.Key, Key.compare)
		return varies
	})
	slices.SortFunc(definitions, func(a, b Definition) int {
		return cmp.Or(a.compare(b.Key), cmp.Compare(a.JSON, b.JSON))
	})
	return Catalog{Definitions: slices.Compact(definitions), Varying: varying}
}

// NewCatalogOfTemplates is like [NewCatalog] for templates. If none of them refers to a folder, the catalog holds
// the plain definitions.
func NewCatalogOfTemplates(templates []Definition, varying []Key) Catalog {
	catalog := NewCatalog(templates, varying)
	if slices.ContainsFunc(catalog.Definitions, HasPathRef) {
		catalog.HasTemplates = true
		return catalog
	}
	for i, template := range catalog.Definitions {
		catalog.Definitions[i].JSON, _, _ = cutRef(template.JSON)
	}
	return NewCatalog(catalog.Definitions, varying)
}

// MentionsPath reports whether the definition with a key refers to a folder.
func (c Catalog) MentionsPath(key Key) bool {
	return c.HasTemplates && slices.ContainsFunc(c.Find(key), HasPathRef)
}

// match compares a server's definition with the catalog. It returns [Reviewed], [ReviewedWithPaths] or [Changed].
func (c Catalog) match(definition Definition, paths Paths) Status {
	for _, pinned := range c.Find(definition.Key) {
		literal, ref := pinned.JSON, PathRef("")
		if c.HasTemplates {
			literal, ref, _ = cutRef(pinned.JSON)
		}
		if ref == "" && (literal == definition.JSON || literal == definition.WithoutCode().JSON) {
			return Reviewed
		}
		if ref != "" && paths.Matches(pinned, definition) {
			return ReviewedWithPaths
		}
	}
	return Changed
}

// Names returns the sorted names of one kind, including those that vary.
func (c Catalog) Names(kind Kind) []string {
	var names []string
	for _, key := range c.keys() {
		if key.Kind == kind {
			names = append(names, key.Name)
		}
	}
	return names
}

// keys returns the sorted keys of all the definitions, including those that vary.
func (c Catalog) keys() []Key {
	keys := slices.Clone(c.Varying)
	for _, definition := range c.Definitions {
		keys = append(keys, definition.Key)
	}
	slices.SortFunc(keys, Key.compare)
	return slices.Compact(keys)
}

// Find returns the definitions that have a key.
func (c Catalog) Find(key Key) []Definition {
	start, _ := slices.BinarySearchFunc(c.Definitions, key, func(d Definition, key Key) int { return d.compare(key) })
	end := start
	for end < len(c.Definitions) && c.Definitions[end].Key == key {
		end++
	}
	return c.Definitions[start:end]
}

// Varies reports whether a definition differs between machines.
func (c Catalog) Varies(key Key) bool {
	_, found := slices.BinarySearchFunc(c.Varying, key, Key.compare)
	return found
}

// Bytes returns the catalog as indented JSON, so that its changes are easy to review.
func (c Catalog) Bytes() []byte {
	version := 1
	if c.HasTemplates {
		version = catalogVersion
	}
	flat := fmt.Appendf(nil, `{"format_version":%d`, version)
	for _, kind := range Kinds {
		// Leave out an empty list of pages or skills. Most servers have none, and the list would change the digests that
		// their locks hold.
		if kind != Instructions && kind != Tool && kind != Prompt && len(c.Names(kind)) == 0 {
			continue
		}
		flat = fmt.Appendf(flat, `,%q:[`, listKeys[kind])
		for _, definition := range c.Definitions {
			if definition.Kind == kind {
				flat = append(append(flat, definition.JSON...), ',')
			}
		}
		flat = append(bytes.TrimSuffix(flat, []byte(",")), ']')
	}
	if len(c.Varying) > 0 {
		varying, _ := json.Marshal(c.Varying) // Marshalling strings cannot fail.
		flat, _ = appendCanonical(append(flat, `,"varying":`...), varying, 0)
	}
	var file bytes.Buffer
	_ = json.Indent(&file, append(flat, "}\n"...), "", "  ") // The JSON is valid, because it is built from valid parts.
	return file.Bytes()
}

// Indentation returns a lower bound for the number of spaces that [Catalog.Bytes] would indent by in total. Check it
// before calling Bytes, because indenting deeply nested values can make them a hundred times larger.
func (c Catalog) Indentation() (spaces int) {
	for _, definition := range c.Definitions {
		depth, quoted := 0, false
		for i := 0; i < len(definition.JSON); i++ {
			switch b := definition.JSON[i]; {
			case b == '\\':
				i++
			case b == '"':
				quoted = !quoted
			case quoted:
			case b == '[' || b == '{':
				spaces, depth = spaces+depth, depth+1
			case b == ']' || b == '}':
				depth--
			case b == ',':
				spaces += depth
			}
		}
	}
	return spaces
}

// ParseCatalog parses the output of [Catalog.Bytes]. Nil data gives an empty catalog.
func ParseCatalog(data []byte) (Catalog, error) {
	if data == nil {
		return Catalog{}, nil
	}
	if len(data) > MaxCatalogSize {
		return Catalog{}, fmt.Errorf("it is larger than %d MiB", MaxCatalogSize>>20)
	}
	file, err := frame.Parse(bytes.TrimPrefix(data, []byte(diag.BOM)))
	if err != nil {
		return Catalog{}, err
	}
	version, _ := strconv.Atoi(string(file.Get("format_version")))
	switch {
	case version > catalogVersion:
		return Catalog{}, fmt.Errorf("it has format version %d, and this mcpm reads up to %d", version, catalogVersion)
	case version < 1:
		return Catalog{}, errors.New("it has no format version")
	}
	var definitions []Definition
	for _, kind := range Kinds {
		for value := range file.Get(listKeys[kind]).Elements() {
			definition, err := Define(kind, value)
			if err != nil {
				return Catalog{}, err
			}
			definitions = append(definitions, definition)
		}
	}
	var varying []Key
	for key := range file.Get("varying").Elements() {
		varying = append(varying, Key{Kind: Kind(key.Get("kind").Text()), Name: key.Get("name").Text()})
	}
	catalog := NewCatalog(definitions, varying)
	catalog.HasTemplates = version > 1
	return catalog, nil
}
