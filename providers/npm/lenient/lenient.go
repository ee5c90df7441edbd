// Package lenient decodes the JSON that npm packages publish, in which any field may have the wrong type.
package lenient

import (
	"encoding/json"
	"errors"
)

// Decode decodes JSON, and leaves any field of the wrong type empty. A registry's record of a package holds every
// version ever published, and one malformed field must not hide the other versions.
func Decode[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return nil
	}
	return err
}

// DecodeOrZero decodes raw as a T, and returns the zero value if that fails.
func DecodeOrZero[T any](raw json.RawMessage) T {
	var value, zero T
	if json.Unmarshal(raw, &value) != nil {
		return zero
	}
	return value
}
