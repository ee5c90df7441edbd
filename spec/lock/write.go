package lock

import (
	"bytes"
	"fmt"
	"time"

	"mcpm/spec/sorted"
	"mcpm/spec/syntax"
)

// FormatVersion is the version of the format that mcpm writes. It also reads version 1, which differs only in
// having no captures, modules or skills.
const FormatVersion = 2

const header = "# Written by mcpm. Commit this file and " + DirName + "; change them with \"mcpm lock\".\n"

// Bytes returns the lock in its canonical form. Every value has a line of its
// own and no line's layout depends on another, so diffs are small and changes
// to different servers merge cleanly.
func (l Lock) Bytes() []byte { return l.BytesKeeping(nil) }

// BytesKeeping is like [Lock.Bytes], but each block that is unchanged since the lock file old keeps its text, with its
// comments and line endings.
func (l Lock) BytesKeeping(old []byte) []byte {
	oldBlocks := map[string][]byte{}
	before, _ := parse(old, func(name string, text []byte) { oldBlocks[name] = text }) // An invalid lock keeps no block.
	newline := []byte("\n")
	if bytes.Contains(old, []byte("\r\n")) {
		newline = []byte("\r\n")
	}
	withNewlines := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), newline) }

	out := withNewlines(fmt.Appendf(nil, "%s\nformat_version = %d", header, FormatVersion))
	appendPins := func(kind string, pins, oldPins map[string]Pin) {
		for _, name := range sorted.Keys(pins) {
			if pins[name].Equal(oldPins[name]) {
				out = append(out, oldBlocks[kind+"."+name]...)
			} else {
				out = append(out, withNewlines(blockText(kind, name, pins[name], Capture{}))...)
			}
		}
	}
	appendPins("module", l.Modules, before.Modules)
	for _, name := range sorted.Union(sorted.Keys(l.Pins), sorted.Keys(l.Captures)) {
		if l.Pins[name].Equal(before.Pins[name]) && l.Captures[name] == before.Captures[name] {
			out = append(out, oldBlocks[name]...)
		} else {
			out = append(out, withNewlines(blockText("server", name, l.Pins[name], l.Captures[name]))...)
		}
	}
	appendPins("skill", l.Skills, before.Skills)
	return append(out, newline...)
}

// IsWrittenAs reports whether data is already the lock's canonical form, so that the file need not be written. It
// ignores line endings, and an older format_version that can express the same lock.
func (l Lock) IsWrittenAs(data []byte) bool {
	if len(l.Captures)+len(l.Modules)+len(l.Skills) == 0 {
		data = bytes.Replace(data, []byte("format_version = 1"), fmt.Appendf(nil, "format_version = %d", FormatVersion), 1)
	}
	return FileDigest(data) == FileDigest(l.Bytes())
}

// blockText returns a block from the end of the previous block to its own closing brace.
func blockText(kind, name string, pin Pin, capture Capture) []byte {
	out := new(bytes.Buffer)
	fmt.Fprintf(out, "\n\n%s %s {\n", kind, syntax.Quote(name))
	writeString(out, "source", pin.Source)
	writeString(out, "path", pin.Path)
	writeString(out, "version", pin.Version)
	writeString(out, "tag", pin.Tag)
	writeString(out, "digest", pin.Digest)
	if !pin.Released.IsZero() {
		writeString(out, "released", pin.Released.UTC().Format(time.RFC3339Nano))
	}
	writeFields(out, "claim", pin.RegistryEntry.fields())
	writeFields(out, "provenance", pin.Provenance.fields())
	writeMap(out, "bins", pin.Bins)
	writeMap(out, "overrides", pin.Overrides)
	writeMap(out, "contents", pin.Contents.strings())
	writeMap(out, "files", pin.Files)
	writeFields(out, "tools", capture.fields())
	return append(out.Bytes(), '}')
}

func writeString(out *bytes.Buffer, name, value string) {
	if value != "" {
		fmt.Fprintf(out, "  %-8s = %s\n", name, syntax.Quote(value))
	}
}

// writeFields writes the fields that are not empty, as a map.
func writeFields(out *bytes.Buffer, name string, sources fields) {
	values := map[string]string{}
	for key, value := range sources {
		if *value != "" {
			values[key] = *value
		}
	}
	writeMap(out, name, values)
}

func writeMap(out *bytes.Buffer, name string, values map[string]string) {
	if len(values) == 0 {
		return
	}
	fmt.Fprintf(out, "  %s = {\n", name)
	for _, key := range sorted.Keys(values) {
		fmt.Fprintf(out, "    %s = %s\n", syntax.Quote(key), syntax.Quote(values[key]))
	}
	out.WriteString("  }\n")
}
