package container

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// access is the permission that a container has for a path on the host.
type access int

const (
	// The values are ordered from least to most access. A masked path is covered by an empty file or folder.
	notMounted access = iota
	maskedFile
	maskedFolder
	readOnly
	writable
)

// mounts maps each mount point to its access, which applies to everything below it down to the next mount point.
type mounts map[string]access

// planMounts returns the mounts that give a container its grants, with the hidden paths masked and the protected paths
// read-only.
func planMounts(grants Grants) (mounts, error) {
	m := mounts{}
	writablePaths := grants.Write
	if grants.Home != "" {
		writablePaths = slices.Concat(writablePaths, []string{grants.Home})
	}
	if err := errors.Join(m.grant(grants.Read, readOnly), m.grant(writablePaths, writable)); err != nil {
		return nil, err
	}
	hidden, hiddenErr := m.resolveExisting(grants.Hidden)
	protected, protectedErr := m.resolveExisting(grants.Protected)
	if err := errors.Join(hiddenErr, protectedErr); err != nil {
		return nil, err
	}
	for _, name := range hidden {
		m.mask(name)
	}
	for _, name := range protected {
		if m.accessAt(name) == writable {
			m[name] = readOnly
		}
	}
	m.mountParents()
	for name := range m {
		if !path.IsAbs(name) || name == "/" || strings.ContainsFunc(name, unicode.IsControl) {
			return nil, remedy.With(fmt.Errorf("%q cannot be mounted at the same path in a container", name),
				"Grant another folder")
		}
	}
	return m, nil
}

// resolveExisting resolves the symlinks in the paths, drops the missing paths, and sorts parents first. An engine
// follows symlinks, so a symlink that a server created must not be mounted under its own name.
func (m mounts) resolveExisting(names []string) ([]string, error) {
	var found []string
	for _, name := range names {
		switch resolved, err := filepath.EvalSymlinks(name); {
		case err == nil:
			found = append(found, resolved)
		case m.accessAt(name) == writable && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
			// This path is not skipped. The server may have made a folder unreadable for that purpose, and could make it
			// readable again.
			return nil, remedy.With(fmt.Errorf("cannot protect %s inside its grant: %w", name, err),
				"Repair or remove that path")
		}
	}
	slices.Sort(found)
	return found, nil
}

func (m mounts) grant(names []string, granted access) error {
	for _, name := range names {
		if _, err := os.Stat(name); err != nil {
			return remedy.With(fmt.Errorf("cannot grant a path: %w", err), "Create it, or remove it from the confine block")
		}
		m[name] = granted
	}
	return nil
}

// mask hides a path that the container could otherwise read, unless the path has a grant of its own.
func (m mounts) mask(name string) {
	if m[name] != notMounted || m.accessAt(name) < readOnly {
		return
	}
	m[name] = maskedFile
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		m[name] = maskedFolder
	}
}

// mountParents makes each writable folder above a restricted path a mount point. A server could otherwise rename
// the folder and replace it with another.
func (m mounts) mountParents() {
	for _, name := range slices.Collect(maps.Keys(m)) {
		for dir := path.Dir(name); m[name] != writable && dir != path.Dir(dir); dir = path.Dir(dir) {
			if m.accessAt(dir) == writable {
				m[dir] = writable
			}
		}
	}
}

func (m mounts) accessAt(name string) access {
	for m[name] == notMounted && name != path.Dir(name) {
		name = path.Dir(name)
	}
	return m[name]
}

// flags returns one --mount option for each mount, with parents before their children.
func (m mounts) flags(engine string) []string {
	var flags []string
	for _, name := range sorted.Keys(m) {
		// Both engines read the value as one CSV record. Writing to memory cannot fail.
		var record strings.Builder
		_ = csv.NewWriter(&record).WriteAll([][]string{m[name].fields(name, engine)})
		flags = append(flags, "--mount="+strings.TrimSuffix(record.String(), "\n"))
	}
	return flags
}

// fields returns the parts of the --mount option that gives this access to the path name.
func (a access) fields(name, engine string) []string {
	switch target := "target=" + name; a {
	case writable:
		return []string{"type=bind", "source=" + name, target}
	case readOnly:
		return []string{"type=bind", "source=" + name, target, "ro"}
	case maskedFile:
		return []string{"type=bind", "source=/dev/null", target, "ro"}
	default:
		fields := []string{"type=tmpfs", target, "tmpfs-mode=0755", "ro"}
		if engine == Podman {
			// Podman would otherwise fill the mask with a copy of the folder that it hides.
			fields = append(fields, "notmpcopyup")
		}
		return fields
	}
}
