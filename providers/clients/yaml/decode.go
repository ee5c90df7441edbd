package yaml

import (
	"errors"
	"strings"

	goyaml "github.com/goccy/go-yaml"

	"mcpm/providers/clients/tree"
	"mcpm/spec/diag"
)

// ErrShape says that a file is YAML, but not of the type that was asked for.
var ErrShape = errors.New("it is not YAML of that shape")

// Decode fills into from a file that is no client's, within the same limits. An error does not quote the file.
func Decode(data []byte, into any) (err error) {
	text := strings.TrimPrefix(string(data), diag.BOM)
	_, err = (&File{text: tree.Text(text)}).read()
	if fault, ok := errors.AsType[*tree.Error](err); ok {
		return fault.In(text)
	}
	// The decoder panics on some values of another type, such as a tagged scalar in the place of a list.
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
