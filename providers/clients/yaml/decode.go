package yaml

import (
	"errors"
	"strings"

	goyaml "github.com/goccy/go-yaml"

	"mcpm/providers/clients/tree"
	"mcpm/spec/diag"
)

// ErrShape is the error for valid YAML that does not fit the requested type.
var ErrShape = errors.New("it is not YAML of that shape")

// Decode unmarshals a YAML file that is not a client's, within the same limits as [Parse]. Errors never quote the file.
func Decode(data []byte, into any) (err error) {
	text := strings.TrimPrefix(string(data), diag.BOM)
	_, err = (&File{text: tree.Text(text)}).read()
	if syntaxErr, ok := errors.AsType[*tree.Error](err); ok {
		return syntaxErr.In(text)
	}
	// The decoder panics on some type mismatches, such as a tagged scalar where a list is expected.
	defer func() {
		if recover() != nil {
			err = ErrShape
		}
	}()
	if err != nil || goyaml.Unmarshal([]byte(forLexer(text)), into) != nil {
		return ErrShape
	}
	return nil
}
