package configfile

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"

	"mcpm/providers/clients/jsonc"
	"mcpm/providers/clients/tree"
	"mcpm/spec/diag"
)

// SyntaxError says where a client file cannot be read.
type SyntaxError = tree.SyntaxError

func syntaxErrorAt(text string, offset int, reason string) *SyntaxError {
	return (&tree.Error{Offset: offset, Reason: reason}).In(text)
}

// Parse reads a client file. Empty data is a document without entries. Invalid data causes a [*SyntaxError].
func (f *Format) Parse(data []byte) (*Document, error) {
	if isUTF16(data) {
		return nil, syntaxErrorAt("", 0, "the file is UTF-16, as Windows PowerShell writes by default; save it as UTF-8")
	}
	text, hasBOM := strings.CutPrefix(string(data), diag.BOM)
	return f.parse(text, hasBOM)
}

// isUTF16 reports whether data starts with a UTF-16 byte order mark, or with an ASCII character encoded in two bytes.
func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF}) ||
		len(data) >= 2 && (data[0] == 0) != (data[1] == 0)
}

func (f *Format) parse(text string, hasBOM bool) (*Document, error) {
	file, err := parsers[f.Syntax](text, f.RootKey())
	if syntaxErr, ok := errors.AsType[*tree.Error](err); ok {
		return nil, syntaxErr.In(text)
	} else if err != nil {
		return nil, err
	}
	d := &Document{format: f, file: file, text: text, hasBOM: hasBOM, root: tree.Value(file.Top(), f.RootKey())}
	if d.root != nil && d.root.Kind != f.rootKind() {
		return nil, syntaxErrorAt(text, d.root.ValueStart, f.RootKey()+" must be "+f.describeRoot())
	}
	if f.RootOptional && file.Top().Get(f.RootKey()) == nil {
		if whole := parseWithServersAtTop(text); whole != nil {
			d.file, d.root = whole, whole.Top()
		}
	}
	d.index()
	return d, nil
}

// parseWithServersAtTop parses text as JSON, and returns nil unless it has a server at its top level.
func parseWithServersAtTop(text string) tree.File {
	file, err := jsonc.Parse(text, "")
	if err != nil || !holdsServers(file.Top()) {
		return nil
	}
	return file
}

func (f *Format) describeRoot() string {
	if f.onlyHooks() {
		return "a map from events to lists of hooks"
	}
	if f.IsList {
		return "a list of servers"
	}
	return "a map from names to servers"
}

// ParseSettings returns the outermost map of a JSON or TOML file of settings, or nil if the file is invalid. If key
// is not empty, only the value under that key is sure to be decoded.
func ParseSettings(path string, data []byte, key string) *tree.Node {
	parse := parsers[SyntaxJSON]
	if filepath.Ext(path) == ".toml" {
		parse = parsers[SyntaxTOML]
	}
	file, err := parse(strings.TrimPrefix(string(data), diag.BOM), key)
	if err != nil {
		return nil
	}
	return file.Top()
}
