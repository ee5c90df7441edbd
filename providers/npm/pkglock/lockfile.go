// Package pkglock reads, validates and writes the package-lock.json that mcpm keeps for an npm server, and answers
// questions about the dependency tree in it.
package pkglock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"mcpm/providers/disk"
)

const (
	// FileName is the name of the lock file.
	FileName        = "package-lock.json"
	lockfileVersion = 3
	// ProjectName is the name of the root project.
	ProjectName = "mcpm-server"

	maxLockSize = 32 << 20
	maxPackages = 20_000
)

// File is the content of package-lock.json, with packages of type P.
type File[P any] struct {
	Name            string       `json:"name"`
	LockfileVersion int          `json:"lockfileVersion"`
	Requires        bool         `json:"requires"`
	Packages        map[string]P `json:"packages"`
}

// Encode returns a lock file in canonical form: sorted, and indented as npm does.
func Encode[P any](packages map[string]P) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(File[P]{
		Name: ProjectName, LockfileVersion: lockfileVersion, Requires: true, Packages: packages,
	})
	return out.Bytes(), err
}

// Parse reads an untrusted lock file. It accepts only the canonical form, so that a repeated or unknown key cannot
// make a reviewer and mcpm read the file differently.
func Parse(data []byte) (Tree, error) {
	parsed, err := ParseAnyLayout(data)
	if err != nil {
		return nil, err
	}
	canonical, err := Encode(parsed)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(canonical, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) {
		return nil, errors.New("it is not in the form that mcpm writes")
	}
	return parsed, nil
}

// ParseAnyLayout is like [Parse], but also accepts a file that was reformatted.
func ParseAnyLayout(data []byte) (Tree, error) {
	if len(data) > maxLockSize {
		return nil, fmt.Errorf("it is larger than %d MiB, the most that mcpm reads", maxLockSize>>20)
	}
	if err := disk.CheckValues(data); err != nil {
		return nil, err
	}
	var file File[*Entry]
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("it is not a lock file (%w)", err)
	}
	if file.LockfileVersion > lockfileVersion {
		return nil, fmt.Errorf("its format %d needs a newer mcpm", file.LockfileVersion)
	}
	if err := Tree(file.Packages).Check(); err != nil {
		return nil, err
	}
	return file.Packages, nil
}
