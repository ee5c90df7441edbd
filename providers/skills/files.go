// Package skills reads Agent Skills: folders with a SKILL.md, which a client gives to its model as instructions.
//
// It collects a skill's files from a folder or an archive, checks that they can be copied safely to every system,
// stores them for the lock, and lists what they may run. It never runs any of them.
package skills

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// MainFile is the file that makes a folder a skill.
const MainFile = "SKILL.md"

// MaxSearchDepth is how many levels below a client's folder of skills mcpm looks for skills.
const MaxSearchDepth = 8

// These limits apply to one skill.
const (
	MaxFiles = 1000
	MaxSize  = 16 << 20
)

// ErrTooLarge is the error for a skill that exceeds [MaxFiles] or [MaxSize].
var ErrTooLarge = fmt.Errorf("it has more than %d files or %d MiB, the most that a skill may have", MaxFiles,
	MaxSize>>20)

// File is one file of a skill.
type File struct {
	Data       []byte
	Executable bool
}

// Files holds a skill's files by their slash-separated paths.
type Files map[string]File

// isText reports whether git may treat the file as text, and so convert its line ends.
func (f File) isText() bool { return bytes.IndexByte(f.Data, 0) < 0 && utf8.Valid(f.Data) }

// Sum returns the file's entry in the lock. The hash of a text file counts CRLF as LF.
func (f File) Sum() lock.FileSum {
	if bytes.IndexByte(f.Data, '\r') >= 0 && f.isText() {
		return lock.FileSum{Digest: lock.FileDigest(f.Data), Executable: f.Executable}
	}
	return lock.FileSum{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(f.Data)), Executable: f.Executable}
}

// Contents returns the value for [lock.Pin.Contents].
func (f Files) Contents() lock.Contents {
	contents := make(lock.Contents, len(f))
	for name, file := range f {
		contents[name] = file.Sum()
	}
	return contents
}

// Text returns what a model could read in a file, or false for a binary file. A few invalid bytes do not make a file
// binary, because an author could then add some to hide the file from the scan.
func (f Files) Text(name string) (string, bool) {
	text := strings.ReplaceAll(string(f[name].Data), "\r\n", "\n")
	if f[name].isText() {
		return text, true
	}
	readable := strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")
	return readable, IsProse(name) || isScript(name, f[name]) || len(readable) > len(text)*9/10
}

// Check returns the summary of a skill. It fails if some operating system cannot store the files, or if a client would
// load them as a plugin.
func (f Files) Check() (Summary, error) {
	if err := f.checkPaths(); err != nil {
		return Summary{}, err
	}
	return f.summarize()
}

func (f Files) checkPaths() error {
	if _, found := f[MainFile]; !found {
		return errors.New("it has no " + MainFile)
	}
	size := 0
	for _, name := range sorted.Keys(f) {
		size += len(f[name].Data)
		if !lock.IsSkillPath(name) {
			return pathError(name)
		}
		folder := strings.ToLower(path.Base(path.Dir(name)))
		inPluginFolder := strings.HasPrefix(folder, ".") && strings.HasSuffix(folder, "-plugin")
		if inPluginFolder && strings.EqualFold(path.Base(name), "plugin.json") {
			return remedy.With(fmt.Errorf("its %s makes it a plugin, whose servers a client starts unasked", name),
				"Set path to the folder of one skill inside it, and declare its servers in the stack")
		}
	}
	if len(f) > MaxFiles || size > MaxSize {
		return ErrTooLarge
	}
	if first, second := Clash(sorted.Keys(f)); first != "" {
		return fmt.Errorf("its files %q and %q cannot both exist on every system", first, second)
	}
	return nil
}

// Clash returns two of the distinct paths that cannot exist together, or two empty strings. Paths clash if one is a
// folder of the other, or if only letter case tells them or their folders apart.
func Clash(names []string) (first, second string) {
	// A use says how a file or a folder above it is spelled, and which file that is.
	type use struct{ spelling, file string }
	used := map[string]use{}
	for _, name := range names {
		for part := name; part != "."; part = path.Dir(part) {
			key := strings.ToLower(norm.NFC.String(part))
			other, taken := used[key]
			isSharedFolder := other.spelling == part && part != name && part != other.file
			if taken && !isSharedFolder {
				return other.file, name
			}
			used[key] = use{part, name}
		}
	}
	return "", ""
}

func linkError(name string) error {
	return fmt.Errorf("its %.200q is a link, or not a plain file", name)
}

func pathError(name string) error {
	return fmt.Errorf("its file %.200q has a name that git or some system cannot hold", name)
}
