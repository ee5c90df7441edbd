// Package logs keeps what each server has recently written to stderr, and how its runs ended.
//
// Every session of a server appends to the same file. A full file is renamed over the previous full file, so the two
// together stay within a fixed size. The caller must redact all text.
package logs

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

const (
	formatVersion = 1
	// maxFileSize is the size at which a file is full.
	maxFileSize = 256 << 10
	olderSuffix = ".old"
)

// Entry is one line of a log.
type Entry struct {
	FormatVersion int       `json:"format_version"`
	Time          time.Time `json:"time"`
	// Process is the id of the "mcpm run" that wrote the entry, which tells the sessions of several clients apart.
	Process int `json:"process"`
	// FromServer is false for mcpm's own entries, such as the one for an exit.
	FromServer bool   `json:"from_server"`
	Text       string `json:"text"`
}

// File is the path of one server's log.
type File string

// append adds an entry for each text, after moving a full file aside. It ignores errors, because a log that cannot be
// written is no reason to disturb a server.
func (f File) append(isFromServer bool, texts ...string) {
	var lines bytes.Buffer
	for _, text := range texts {
		_ = json.NewEncoder(&lines).Encode(Entry{formatVersion, time.Now().UTC(), os.Getpid(), isFromServer, text})
	}
	if info, err := os.Stat(string(f)); err != nil {
		_ = os.MkdirAll(filepath.Dir(string(f)), 0o700)
	} else if info.Size() >= maxFileSize {
		_ = robustio.Rename(string(f), string(f)+olderSuffix)
	}
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, _ = file.Write(lines.Bytes())
		file.Close()
	}
}

// Read returns the entries, oldest first. It skips a line that is incomplete.
func (f File) Read() (entries []Entry, err error) {
	// The newer file is read first, so that a replacement in between cannot make its entries go missing.
	newer, newerErr := readIfPresent(string(f))
	older, olderErr := readIfPresent(string(f) + olderSuffix)
	if bytes.HasPrefix(older, newer) && len(newer) > 0 {
		newer = nil // The file was moved aside between the two reads, so its entries were read twice.
	}
	for _, content := range [][]byte{older, newer} {
		for line := range bytes.Lines(content) {
			var entry Entry
			if json.Unmarshal(line, &entry) == nil {
				entries = append(entries, entry)
			}
		}
	}
	return entries, errors.Join(newerErr, olderErr)
}

func readIfPresent(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}
