// Package pinning decides which pin each server gets.
//
// A pin "fits" if it satisfies the source, version range and overrides in the stack. The package keeps every pin
// that fits, resolves the others from their sources, and lists the file changes that would record the result in the
// lock. It writes nothing.
package pinning

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Set holds the pins of a stack, by server.
type Set map[string]lock.Pinned

// Current is the existing lock of a checkout or a commit.
type Current struct {
	// Conflicted is true if the lock file has git conflict markers.
	Conflicted bool

	repository repo.Repo
	root       string
	file       disk.Snapshot
	// bytesRead is the total size of the lock's files that were read so far.
	bytesRead *int
	// committed holds the files of a commit. If it is set, the disk is not read.
	committed map[string][]byte
	// candidates has one pin for each server, or two in a merge conflict. modules and skills hold the same for their
	// kinds.
	candidates map[string][]candidate
	modules    map[string][]candidate
	skills     map[string][]candidate
	// removed holds the candidates of servers that are no longer in the stack.
	removed []candidate
	// captures and removedCaptures are like candidates and removed, but hold captured tools.
	captures        map[string][]captureCandidate
	removedCaptures []captureCandidate
}

// candidate is a pin in the existing lock, which a server may keep.
type candidate struct {
	lock.Pinned
	// damage says why Files does not match the pin's checksums. It is empty if they match.
	damage string
	// fileVersions holds the files in the server's lock folder, once for each side of a merge conflict.
	fileVersions []lock.Files
}

// Read reads the lock of the stack at root. Conflict markers are an error unless repair is true.
func Read(repository repo.Repo, root string, repair bool) (Current, error) {
	file, err := repository.Read(filepath.Join(root, lock.FileName))
	if err != nil {
		return Current{}, err
	}
	return Current{repository: repository, root: root, file: file}.parse(repair)
}

// FromFiles reads a lock from the files of a commit, which are keyed by their paths relative to the stack's root.
func FromFiles(files map[string][]byte) (Current, error) {
	data, exists := files[lock.FileName]
	const repair = true
	return Current{file: disk.Snapshot{Content: disk.Content{Exists: exists, Data: data}}, committed: files}.parse(repair)
}

func (c Current) parse(repair bool) (Current, error) {
	c.modules, c.skills, c.bytesRead = map[string][]candidate{}, map[string][]candidate{}, new(int)
	c.candidates, c.captures = map[string][]candidate{}, map[string][]captureCandidate{}
	if !c.file.Exists {
		return c, nil
	}
	sides := [][]byte{c.file.Data}
	if repair {
		sides = lock.SplitConflict(c.file.Data)
		c.Conflicted = len(sides) > 1
	}
	for _, side := range sides {
		if err := c.readSide(side); err != nil {
			return Current{}, err
		}
	}
	return c, nil
}

// readSide adds the pins and captures of a lock file, or of one side of its merge conflict, to the candidates.
func (c Current) readSide(text []byte) error {
	side, err := lock.Parse(text)
	if err != nil {
		return err
	}
	err = errors.Join(
		c.readCandidates(c.candidates, side.Pins, serverDir), c.readCandidates(c.modules, side.Modules, lock.ModuleDir),
		c.readCandidates(c.skills, side.Skills, lock.SkillDir))
	if err != nil {
		return err
	}
	for name, capture := range side.Captures {
		found, err := c.readCapture(name, capture)
		if err != nil {
			return err
		}
		c.captures[name] = append(c.captures[name], found)
	}
	return nil
}

func serverDir(server string) string { return server }

// readCandidates adds pins to the candidates of one kind. dir gives the lock folder of a name.
func (c Current) readCandidates(into map[string][]candidate, pins map[string]lock.Pin, dir func(string) string) error {
	for name, pin := range pins {
		found, err := c.readCandidate(dir(name), pin)
		if err != nil {
			return err
		}
		into[name] = append(into[name], found)
	}
	return nil
}

// readCandidate reads the files that a pin names from dir, its folder in the lock, and checks them against the pin.
func (c Current) readCandidate(dir string, pin lock.Pin) (candidate, error) {
	found := candidate{Pinned: lock.Pinned{Pin: pin, Files: lock.Files{}}}
	ours, theirs := lock.Files{}, lock.Files{}
	for name, digest := range pin.Files {
		file, err := c.readFile(dir, name)
		if err != nil {
			return candidate{}, err
		}
		damage := damageOf(file, dir, name, digest)
		if damage == "" {
			found.Files[name], ours[name], theirs[name] = file.Data, file.Data, file.Data
			continue
		}
		sides := lock.SplitConflict(file.Data)
		found.damage, ours[name], theirs[name] = damage, sides[0], sides[len(sides)-1]
	}
	found.fileVersions = []lock.Files{ours, theirs}
	return found, nil
}

// damageOf says why a file does not match its checksum in the lock, or returns "".
func damageOf(file disk.Snapshot, dir, name, digest string) string {
	switch path := lock.FilePath(dir, name); {
	case !file.Exists:
		return path + " is missing"
	case lock.FileDigest(file.Data) == digest:
		return ""
	case len(lock.SplitConflict(file.Data)) > 1:
		return path + " has merge conflict markers"
	default:
		return path + " is not the file that " + lock.FileName + " names"
	}
}

func (c Current) path(dir, name string) string {
	return filepath.Join(c.root, filepath.FromSlash(lock.FilePath(dir, name)))
}

// readFile reads a file from dir, a folder of the lock. It refuses any symlink in the path, because mcpm later
// overwrites the files that are read here.
func (c Current) readFile(dir, name string) (disk.Snapshot, error) {
	if c.committed != nil {
		data, exists := c.committed[lock.FilePath(dir, name)]
		return disk.Snapshot{Content: disk.Content{Exists: exists, Data: data}}, nil
	}
	path := c.path(dir, name)
	resolved, err := disk.Resolve(path)
	if err == nil && resolved != path {
		err = remedy.With(fmt.Errorf("%s resolves through a symlink to %s", path, resolved),
			"Remove the link and run \"mcpm lock\"")
	}
	if err != nil {
		return disk.Snapshot{}, err
	}
	file, err := disk.Read(path)
	*c.bytesRead += len(file.Data)
	if *c.bytesRead > lock.MaxTotalSize {
		err = remedy.With(fmt.Errorf("the files in %s are larger than %d MiB together, %w", lock.DirName,
			lock.MaxTotalSize>>20, disk.ErrTooLarge),
			"Split the stack, or delete the lock and run \"mcpm lock\"")
	}
	return file, err
}

// TrackRemoved makes the pins of removed servers available to new servers, so that a renamed server keeps its pin.
func (c *Current) TrackRemoved(servers []stack.Server) {
	c.removed, c.removedCaptures = ofRemovedServers(c.candidates, servers), ofRemovedServers(c.captures, servers)
}

// ofRemovedServers returns the candidates whose name belongs to none of the servers.
func ofRemovedServers[T any](candidates map[string][]T, servers []stack.Server) []T {
	remaining := maps.Clone(candidates)
	for _, server := range servers {
		delete(remaining, server.Name)
	}
	var all []T
	for _, name := range sorted.Keys(remaining) {
		all = append(all, remaining[name]...)
	}
	return all
}

// Set returns the pins in the lock. In a merge conflict it returns our side.
func (c Current) Set() Set { return ourSide(c.candidates) }

// ourSide returns the first candidate of each name, which in a merge conflict is that of the current branch.
func ourSide(all map[string][]candidate) Set {
	set := make(Set, len(all))
	for name, candidates := range all {
		set[name] = candidates[0].Pinned
	}
	return set
}

// HasPin reports whether the lock has this pin for the server, with its files intact.
func (c Current) HasPin(server string, pin lock.Pin) bool {
	return containsPin(c.candidates[server], pin)
}

func containsPin(candidates []candidate, pin lock.Pin) bool {
	return slices.ContainsFunc(candidates, func(existing candidate) bool {
		return existing.damage == "" && existing.Pin.Equal(pin)
	})
}
