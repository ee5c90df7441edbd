package npm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"mcpm/providers/disk"
)

const (
	lockFileName    = "package-lock.json"
	lockfileVersion = 3
	projectName     = "mcpm-server"

	maxLockSize = 32 << 20
	maxPackages = 20_000
)

// lockfile is package-lock.json, with packages of the type P.
type lockfile[P any] struct {
	Name            string       `json:"name"`
	LockfileVersion int          `json:"lockfileVersion"`
	Requires        bool         `json:"requires"`
	Packages        map[string]P `json:"packages"`
}

// encodeLockfile writes the canonical form: sorted, and indented as npm does.
func encodeLockfile[P any](packages map[string]P) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(lockfile[P]{
		Name: projectName, LockfileVersion: lockfileVersion, Requires: true, Packages: packages,
	})
	return out.Bytes(), err
}

// parseTree reads a lock file that anyone may have written. It accepts only
// the canonical form, so no repeated or unknown key can show a reviewer one
// thing and mcpm another.
func parseTree(data []byte) (tree, error) {
	parsed, err := decodeTree(data)
	if err != nil {
		return nil, err
	}
	canonical, err := encodeLockfile(parsed)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(canonical, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) {
		return nil, errors.New("it is not in the form that mcpm writes")
	}
	return parsed, nil
}

// decodeTree is parseTree for a file in any layout, such as a formatter leaves.
func decodeTree(data []byte) (tree, error) {
	if len(data) > maxLockSize {
		return nil, fmt.Errorf("it is larger than %d MiB, the most that mcpm reads", maxLockSize>>20)
	}
	if err := disk.CheckValues(data); err != nil {
		return nil, err
	}
	var file lockfile[*entry]
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("it is not a lock file (%w)", err)
	}
	if file.LockfileVersion > lockfileVersion {
		return nil, fmt.Errorf("its format %d needs a newer mcpm", file.LockfileVersion)
	}
	if err := tree(file.Packages).check(); err != nil {
		return nil, err
	}
	return file.Packages, nil
}

func (t tree) check() error {
	if t[rootKey] == nil {
		return errors.New("it has no root package")
	}
	if len(t)-1 > maxPackages {
		return fmt.Errorf("it has more than %d packages, the most that mcpm installs", maxPackages)
	}
	for _, key := range t.keys() {
		if err := t.checkEntry(key); err != nil {
			return fmt.Errorf("the entry %.200q %w", key, err)
		}
	}
	return t.checkEdges()
}

// checkEntry relies on the entry's parent having passed.
func (t tree) checkEntry(key string) error {
	e := t[key]
	parent, folder := splitKey(key)
	switch {
	case len(key) > maxPathLength || !isName(folder) || key != childKey(parent, folder):
		return errors.New("is not a package's folder")
	case e == nil || !isVersion(e.Version):
		return errors.New("has no valid version")
	case t[parent] == nil:
		return errors.New("is inside a package that is not locked")
	case e.Name != "" && !isName(e.Name):
		return errors.New("has no valid name")
	}
	if err := t.checkOrigin(e, parent); err != nil {
		return err
	}
	if err := checkBins(e.Bin); err != nil {
		return fmt.Errorf("is not valid: %w", err)
	}
	return t.checkNeeds(key)
}

func (t tree) checkOrigin(e *entry, parent string) error {
	_, hashed := parseSHA512(e.Integrity)
	switch {
	case !e.InBundle && !hashed:
		return errors.New("has no sha512 digest")
	case e.InBundle && (e.Integrity != "" || parent == rootKey):
		return errors.New("is marked as bundled but does not come inside another package")
	}
	return nil
}

// checkNeeds refuses a tree with a hole, which Node would fill from whatever
// lies above the store.
func (t tree) checkNeeds(key string) error {
	for _, dependency := range t[key].edges() {
		if !fromRegistry(dependency.name, dependency.spec) {
			return fmt.Errorf("takes %.200q from outside the registry", dependency.name)
		}
		if dependency.optional || dependency.bundled || t[key].InBundle {
			continue
		}
		if _, ok := t.locate(key, dependency.name); !ok {
			return fmt.Errorf("needs %s, which is not locked", dependency.name)
		}
	}
	return nil
}
