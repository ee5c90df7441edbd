package lock

import (
	"bytes"
	"fmt"
	"time"

	"mcpm/spec/sorted"

	"mcpm/spec/syntax"
)

// FormatVersion is the version of the format that mcpm writes. It also reads version 1, which differs only in
// having no captures or modules.
const FormatVersion = 2

const header = "# Written by mcpm. Commit this file and " + DirName + "; change them with \"mcpm lock\".\n"

// Bytes returns the lock in its canonical form. Every value has a line of its
// own and no line's layout depends on another, so diffs are small and changes
// to different servers merge cleanly.
func (l Lock) Bytes() []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s\nformat_version = %d\n", header, FormatVersion)
	for _, name := range sorted.Keys(l.Modules) {
		writeBlock(&out, "module", name, l.Modules[name], Capture{})
	}
	for _, name := range sorted.Union(sorted.Keys(l.Pins), sorted.Keys(l.Captures)) {
		writeBlock(&out, "server", name, l.Pins[name], l.Captures[name])
	}
	return out.Bytes()
}

// IsWrittenAs reports whether data is already the lock's canonical form, so that the file need not be written. It
// ignores line endings, and an older format_version that can express the same lock.
func (l Lock) IsWrittenAs(data []byte) bool {
	if len(l.Captures)+len(l.Modules) == 0 {
		data = bytes.Replace(data, []byte("format_version = 1"), fmt.Appendf(nil, "format_version = %d", FormatVersion), 1)
	}
	return FileDigest(data) == FileDigest(l.Bytes())
}

func writeBlock(out *bytes.Buffer, kind, name string, pin Pin, capture Capture) {
	fmt.Fprintf(out, "\n%s %s {\n", kind, syntax.Quote(name))
	writeString(out, "source", pin.Source)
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
	writeMap(out, "files", pin.Files)
	writeFields(out, "tools", capture.fields())
	out.WriteString("}\n")
}

func writeString(out *bytes.Buffer, name, value string) {
	if value != "" {
		fmt.Fprintf(out, "  %-8s = %s\n", name, syntax.Quote(value))
	}
}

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
