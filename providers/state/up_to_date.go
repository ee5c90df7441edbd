package state

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"mcpm/providers/disk"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// lastMatch identifies the stack's files as they were when this machine last matched them. It lets "mcpm run" detect
// that a git pull has changed the stack, without evaluating anything.
type lastMatch struct {
	disk.Versioned
	// Digest is empty if the machine is known not to match any version of the files.
	Digest string `json:"digest"`
}

var lastMatchFormat = disk.Format[lastMatch]{Name: "note of the applied stack", Version: 1, Remedy: "Delete it"}

func (c Checkout) lastMatchPath() string { return c.locationPath("last_match.json") }

// stackDigest returns a hash of the stack, its local file and the lock. It ignores white space, and comments in the
// first two.
func (c Checkout) stackDigest() string {
	read := func(name string) []byte {
		file, _ := disk.Read(filepath.Join(c.Root, name)) // A file that cannot be read counts as empty.
		return file.Data
	}
	text := fmt.Appendf(nil, "%q %q %s", stack.Words(read(stack.FileName)), stack.Words(read(stack.LocalFileName)),
		bytes.Fields(read(lock.FileName)))
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// SetUpToDate records whether this machine matches the stack's files as they are now.
func (c Checkout) SetUpToDate(matches bool) {
	next := lastMatch{Versioned: lastMatchFormat.Current()}
	if matches {
		next.Digest = c.stackDigest()
	}
	if last, _ := lastMatchFormat.Load(c.lastMatchPath()); last != next && disk.Exists(c.RecordPath()) {
		// The file is written outside any transaction. If it is lost or incomplete, the user only misses a reminder.
		text := fmt.Appendf(nil, `{"format_version": %d, "digest": %q}`, next.Version(), next.Digest)
		_ = os.WriteFile(c.lastMatchPath(), text, disk.Private.File)
	}
}

// StackChanged reports whether the stack's files differ, in more than comments and layout, from those that this machine
// last matched. known is false if that was never recorded.
func (c Checkout) StackChanged() (changed, known bool) {
	last, err := lastMatchFormat.Load(c.lastMatchPath())
	known = err == nil && last.Version() > 0
	return known && last.Digest != c.stackDigest(), known
}
