package pypiindex

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func build(r Release) (*file, error) {
	stem := strings.ReplaceAll(normalize(r.Name), "-", "_") + "-" + r.Version
	tag := cmp.Or(r.Tag, "py3-none-any")
	f := &file{release: r, name: stem + "-" + tag + ".whl", metadata: r.metadata(), content: r.Content}
	if r.SourceOnly {
		f.name, f.content = stem+".tar.gz", f.metadata
	}
	if f.content != nil {
		return f, nil
	}
	info := stem + ".dist-info/"
	files := map[string][]byte{
		info + "METADATA":         f.metadata,
		info + "WHEEL":            []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tag + "\n"),
		info + "entry_points.txt": r.entryPoints(),
	}
	maps.Copy(files, r.Files)
	files[info+"RECORD"] = append(record(files), info+"RECORD,,\n"...)
	var err error
	f.content, err = pack(files)
	return f, err
}

func (r Release) metadata() []byte {
	var text []byte
	field := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				text = fmt.Appendf(text, "%s: %s\n", name, value)
			}
		}
	}
	field("Metadata-Version", "2.1")
	field("Name", r.Name)
	field("Version", r.Version)
	field("Summary", r.Summary)
	field("Requires-Python", r.RequiresPython)
	field("Provides-Extra", r.Extras...)
	field("Requires-Dist", r.Requires...)
	return append(text, "\n"+r.Description...)
}

func (r Release) entryPoints() []byte {
	text := []byte("[console_scripts]\n")
	for _, name := range slices.Sorted(maps.Keys(r.Scripts)) {
		text = fmt.Appendf(text, "%s = %s\n", name, r.Scripts[name])
	}
	return text
}

// record returns the lines of a wheel's RECORD file, with each file's hash and size.
func record(files map[string][]byte) []byte {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hash := sha256.Sum256(files[name])
		text = fmt.Appendf(text, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(hash[:]), len(files[name]))
	}
	return text
}

// pack returns a zip archive of the files. It compresses nothing, so that the bytes do not depend on the version of Go.
func pack(files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Store}
		header.SetMode(0o644)
		if bytes.HasPrefix(files[name], []byte("#!")) {
			header.SetMode(0o755)
		}
		w, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}
