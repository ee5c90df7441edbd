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
	catalogVersion = 1
	// MaxCatalogSize is the size in bytes of the largest catalog, written out.
	MaxCatalogSize = 16 << 20
)

// Catalog is all that a server tells a model before it is called. A name has
// two definitions if the protocol's two eras get different ones.
type Catalog struct {
	Definitions []Definition
	// Varying names what differs from one machine to the next, and so is pinned on each.
	Varying []Key
}

// listKeys are the names of a catalog's lists, in its file and in the protocol.
var listKeys = map[Kind]string{Instructions: "instructions", Tool: "tools", Prompt: "prompts"}

// NewCatalog puts definitions in order. A name that varies keeps none.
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

// Names lists the names of a kind, sorted, whether they vary or not.
func (c Catalog) Names(kind Kind) []string {
	var names []string
	for _, key := range c.keys() {
		if key.Kind == kind {
			names = append(names, key.Name)
		}
	}
	return names
}

func (c Catalog) keys() []Key {
	keys := slices.Clone(c.Varying)
	for _, definition := range c.Definitions {
		keys = append(keys, definition.Key)
	}
	slices.SortFunc(keys, Key.compare)
	return slices.Compact(keys)
}

// Find returns the definitions of one name.
func (c Catalog) Find(key Key) []Definition {
	start, _ := slices.BinarySearchFunc(c.Definitions, key, func(d Definition, key Key) int { return d.compare(key) })
	end := start
	for end < len(c.Definitions) && c.Definitions[end].Key == key {
		end++
	}
	return c.Definitions[start:end]
}

// Varies reports whether a name is pinned on each machine.
func (c Catalog) Varies(key Key) bool {
	_, found := slices.BinarySearchFunc(c.Varying, key, Key.compare)
	return found
}

// Bytes returns the catalog as a file in which each value has a line of its own.
func (c Catalog) Bytes() []byte {
	flat := fmt.Appendf(nil, `{"format_version":%d`, catalogVersion)
	for _, kind := range Kinds {
		flat = fmt.Appendf(flat, `,%q:[`, listKeys[kind])
		for _, definition := range c.Definitions {
			if definition.Kind == kind {
				flat = append(append(flat, definition.JSON...), ',')
			}
		}
		flat = append(bytes.TrimSuffix(flat, []byte(",")), ']')
	}
	if len(c.Varying) > 0 {
		varying, _ := json.Marshal(c.Varying) // Strings always can be.
		flat, _ = appendCanonical(append(flat, `,"varying":`...), varying, 0)
	}
	var file bytes.Buffer
	_ = json.Indent(&file, append(flat, "}\n"...), "", "  ") // Its parts are valid.
	return file.Bytes()
}

// Indentation is a floor under the length of [Catalog.Bytes], which deep values make a hundred times their own.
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

// ParseCatalog reads what [Catalog.Bytes] wrote; nil is the empty catalog.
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
	switch version, _ := strconv.Atoi(string(file.Get("format_version"))); {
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
	return NewCatalog(definitions, varying), nil
}
