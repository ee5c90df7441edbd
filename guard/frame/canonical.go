package frame

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Canonical returns the value as the same text whatever its white space, escapes and order of keys. A nil value
// gives an empty object.
func (v Value) Canonical() string {
	if v == nil {
		return "{}"
	}
	decoder := json.NewDecoder(bytes.NewReader(v))
	decoder.UseNumber()
	var tree any
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if decoder.Decode(&tree) != nil || encoder.Encode(tree) != nil {
		return string(v)
	}
	return strings.TrimSuffix(out.String(), "\n")
}
