package clients

import (
	"bytes"
	"errors"
	"strings"

	"mcpm/providers/clients/jsonc"
	"mcpm/providers/clients/tree"
)

const byteOrderMark = "\ufeff"

// SyntaxError says where a client file cannot be read.
type SyntaxError = tree.SyntaxError

func syntaxErrorAt(text string, offset int, reason string) *SyntaxError {
	return (&tree.Error{Offset: offset, Reason: reason}).In(text)
}

// Parse reads a client file. No data is a document without entries; data that
// cannot be read is a [*SyntaxError].
func (f *Format) Parse(data []byte) (*Document, error) {
	if isUTF16(data) {
		return nil, syntaxErrorAt("", 0, "the file is UTF-16, as Windows PowerShell writes by default; save it as UTF-8")
	}
	text, hasBOM := strings.CutPrefix(string(data), byteOrderMark)
	return f.parse(text, hasBOM)
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF}) ||
		len(data) >= 2 && (data[0] == 0) != (data[1] == 0)
}

func (f *Format) parse(text string, hasBOM bool) (*Document, error) {
	file, err := parsers[f.syntax](text, f.rootKey())
	if fault, ok := errors.AsType[*tree.Error](err); ok {
		return nil, fault.In(text)
	} else if err != nil {
		return nil, err
	}
	d := &Document{format: f, file: file, text: text, hasBOM: hasBOM, root: get(file.Top(), f.rootKey())}
	if d.root != nil && d.root.Kind != f.rootKind() {
		return nil, syntaxErrorAt(text, d.root.ValueStart, f.rootKey()+" must be "+f.describeRoot())
	}
	if f.rootOptional && file.Top().Get(f.rootKey()) == nil {
		if whole := parseWithServersAtTop(text); whole != nil {
			d.file, d.root = whole, whole.Top()
		}
	}
	d.index()
	return d, nil
}

// parseWithServersAtTop returns nil unless the text is JSON with a server at its top level.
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
	if f.isList {
		return "a list of servers"
	}
	return "a map from names to servers"
}
