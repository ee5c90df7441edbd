package ociregistry

import (
	"archive/tar"
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// Entry is a file, folder or link in a layer.
type Entry struct {
	Header  tar.Header
	Content string
}

// File returns an executable file.
func File(name, content string) Entry {
	return Entry{Header: tar.Header{Name: name, Mode: 0o755}, Content: content}
}

// Folder returns a folder.
func Folder(name string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o755}}
}

// Symlink returns a symbolic link.
func Symlink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}}
}

// HardLink returns a hard link.
func HardLink(name, target string) Entry {
	return Entry{Header: tar.Header{Typeflag: tar.TypeLink, Name: name, Linkname: target}}
}

// Archive returns an uncompressed layer.
func Archive(entries ...Entry) []byte {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, entry := range entries {
		entry.Header.Size = int64(len(entry.Content))
		check(writer.WriteHeader(&entry.Header))
		must(writer.Write([]byte(entry.Content)))
	}
	check(writer.Close())
	return archive.Bytes()
}

// System returns a layer whose /bin has copies of the named programs of this Linux machine. The programs and their
// libraries are reached through symlinks, as they are in a distribution's image.
func System(programs ...string) []byte {
	entries := []Entry{
		Folder("usr"), Folder("usr/bin"), Folder("usr/lib"), Folder("usr/lib64"), Folder("opt"),
		Symlink("bin", "usr/bin"), Symlink("lib", "usr/lib"), Symlink("lib64", "usr/lib64"),
	}
	originals := map[string]string{}
	for _, program := range programs {
		path := must(exec.LookPath(program))
		originals["/bin/"+program] = path
		for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(must(exec.Command("ldd", path).Output())),
			-1) {
			originals[library] = library
		}
	}
	for _, name := range slices.Sorted(maps.Keys(originals)) {
		stored := "/opt/" + filepath.Base(name)
		entries = append(entries, File(stored[1:], string(must(os.ReadFile(originals[name])))), Symlink(name[1:], stored))
	}
	return Archive(entries...)
}
