package skills

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/lock"
)

// byProducts are the files and folders that appear in a skill's folder when someone views it, or sets up and runs its
// scripts. A .env file holds one person's secrets, which must not reach the lock.
var byProducts = []string{
	".DS_Store", ".env", ".env.local", ".git", ".venv", "Thumbs.db", "__pycache__", "node_modules",
}

// Folder is a skill's folder as it was at one moment.
type Folder struct {
	// Snapshots holds the files by their slash-separated paths.
	Snapshots map[string]disk.Snapshot
	// ByProducts lists the paths that were left out, because a tool made them.
	ByProducts []string
}

// ReadFolder reads the files below dir, which need not exist. It leaves out by-products such as __pycache__, except
// those that are or contain a file listed in expected. It follows no link below dir.
func ReadFolder(dir string, expected ...lock.Contents) (Folder, error) {
	r := folderReader{Folder: Folder{Snapshots: map[string]disk.Snapshot{}}, dir: dir, expected: expected}
	err := r.read("")
	return r.Folder, err
}

type folderReader struct {
	Folder
	dir      string
	expected []lock.Contents
	// size and entries count the bytes read and the folder entries seen so far.
	size, entries int
}

func (r *folderReader) read(folder string) error {
	entries, err := os.ReadDir(filepath.Join(r.dir, filepath.FromSlash(folder)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	r.entries += len(entries)
	for i := 0; i < len(entries) && err == nil; i++ {
		switch entry, name := entries[i], path.Join(folder, entries[i].Name()); {
		case r.entries > 4*MaxFiles || r.size > 2*MaxSize: // The margin allows for subfolders, by-products and edits.
			err = ErrTooLarge
		case (slices.Contains(byProducts, entry.Name()) || disk.IsStaged(name)) && !r.expects(name):
			r.ByProducts = append(r.ByProducts, name)
		case entry.IsDir():
			err = r.read(name)
		case entry.Type().IsRegular():
			r.Snapshots[name], err = disk.Read(filepath.Join(r.dir, filepath.FromSlash(name)))
			r.size += len(r.Snapshots[name].Data)
		default:
			err = linkError(name)
		}
	}
	return err
}

// expects reports whether name is an expected file, or a folder that holds one.
func (r *folderReader) expects(name string) bool {
	for _, contents := range r.expected {
		for file := range contents {
			if strings.HasPrefix(file+"/", name+"/") {
				return true
			}
		}
	}
	return false
}

// Files returns the folder's files. Windows has no executable bit, so on Windows the bit is copied from known. A file
// that known lacks is executable if it starts with #!.
func (f Folder) Files(known lock.Contents) Files {
	files := make(Files, len(f.Snapshots))
	for name, snapshot := range f.Snapshots {
		executable := snapshot.Executable()
		if sum, isKnown := known[name]; runtime.GOOS == "windows" {
			executable = sum.Executable || !isKnown && bytes.HasPrefix(snapshot.Data, []byte("#!"))
		}
		files[name] = File{Data: snapshot.Data, Executable: executable}
	}
	return files
}

// Holds reports whether the folder has exactly the given files. It reports false if contents is empty.
func (f Folder) Holds(contents lock.Contents) bool {
	return len(contents) > 0 && len(contents) == len(f.Snapshots) && maps.Equal(f.Files(contents).Contents(), contents)
}
