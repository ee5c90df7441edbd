package skills

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/lock"
)

// StoredName is the file in a skill's lock folder that holds all of the skill's files. They are kept in one JSON file
// so that git converts and ignores none of them, and so that no client or build tool loads them from there.
const StoredName = "skill.json"

// stored is the content of [StoredName].
type stored struct {
	disk.Versioned
	Files map[string]storedFile `json:"files"`
}

// storedFile holds a text file as lines, so that git's diff of the lock shows what has changed.
type storedFile struct {
	Executable bool     `json:"executable,omitempty"`
	Lines      []string `json:"lines,omitempty"`
	Binary     []byte   `json:"base64,omitempty"`
}

var storedFormat = disk.Format[stored]{
	Name: "locked skill", Version: 1, Remedy: `Restore it from git, or run "mcpm lock"`,
}

// Encode returns the content of [StoredName].
func (f Files) Encode() []byte {
	all := stored{storedFormat.Current(), map[string]storedFile{}}
	for name, file := range f {
		if file.isText() {
			all.Files[name] = storedFile{Executable: file.Executable, Lines: strings.Split(string(file.Data), "\n")}
		} else {
			all.Files[name] = storedFile{Executable: file.Executable, Binary: file.Data}
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(all) // Encoding strings and bytes cannot fail.
	return out.Bytes()
}

// Locked returns the files of a locked skill. A lock can be edited by hand, so Locked fails unless the files have the
// hashes in the pin. It does not call [Files.Check].
func Locked(pinned lock.Pinned) (Files, error) {
	all, err := storedFormat.Decode(disk.Snapshot{Path: StoredName, Content: disk.Present(pinned.Files[StoredName])})
	if err != nil {
		return nil, err
	}
	files := Files{}
	for name, file := range all.Files {
		data := slices.Concat([]byte(strings.Join(file.Lines, "\n")), file.Binary)
		files[name] = File{Data: data, Executable: file.Executable}
	}
	if !maps.Equal(files.Contents(), pinned.Pin.Contents) {
		return nil, errors.New(StoredName + " does not hold the files that " + lock.FileName + " lists")
	}
	return files, nil
}

// Pin adds the files' hashes to pin, and returns it with the content of the skill's lock folder.
func (f Files) Pin(pin lock.Pin) lock.Pinned {
	files := lock.Files{StoredName: f.Encode()}
	pin.Contents, pin.Files = f.Contents(), files.Digests()
	return lock.Pinned{Pin: pin, Files: files}
}
