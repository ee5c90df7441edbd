package disk

import (
	"encoding/json"
	"fmt"

	"mcpm/spec/remedy"
)

// Versioned is embedded in every JSON file that mcpm stores.
type Versioned struct {
	FormatVersion int `json:"format_version"`
}

// Version returns the version of the file's format.
func (v Versioned) Version() int { return v.FormatVersion }

// Format describes one kind of stored file.
type Format[T interface{ Version() int }] struct {
	// Name completes the message "FILE is not a valid ...".
	Name string
	// Version is the format version that mcpm writes, and the newest that it reads.
	Version int
	// Remedy says what to do about a damaged file.
	Remedy string
}

// Decode parses a snapshot. An absent file gives the zero value.
func (f Format[T]) Decode(file Snapshot) (T, error) {
	var value, zero T
	if !file.Exists {
		return zero, nil
	}
	if err := CheckValues(file.Data); err != nil {
		return zero, remedy.With(fmt.Errorf("%s is not a valid %s: %w", file.Path, f.Name, err), "%s", f.Remedy)
	}
	// Decoding continues past a field of the wrong type, so the version of a newer file is still read.
	err := json.Unmarshal(file.Data, &value)
	if value.Version() > f.Version {
		return zero, remedy.With(
			fmt.Errorf("%s has format version %d, and this mcpm reads up to %d", file.Path, value.Version(), f.Version),
			"Upgrade mcpm")
	}
	if err != nil || value.Version() < 1 {
		return zero, remedy.With(fmt.Errorf("%s is not a valid %s", file.Path, f.Name), "%s", f.Remedy)
	}
	return value, nil
}

// Load reads and decodes a file.
func (f Format[T]) Load(path string) (T, error) {
	file, err := Read(path)
	if err != nil {
		var zero T
		return zero, err
	}
	return f.Decode(file)
}

// Current returns the header for a file of the current version.
func (f Format[T]) Current() Versioned { return Versioned{FormatVersion: f.Version} }

// Encode returns the bytes of a file.
func (f Format[T]) Encode(value T) ([]byte, error) {
	data, err := json.Marshal(value)
	return append(data, '\n'), err
}

// Save encodes a value into a private file.
func (f Format[T]) Save(path string, value T) error {
	data, err := f.Encode(value)
	if err != nil {
		return err
	}
	return Write(path, data, Private)
}
