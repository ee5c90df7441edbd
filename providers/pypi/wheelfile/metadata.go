package wheelfile

import (
	"strings"

	"mcpm/providers/pypi/pkgname"
)

// Metadata is a wheel's METADATA file: header fields, an empty line and the description.
type Metadata string

// Field returns each value of a header field, without any continuation lines.
func (m Metadata) Field(name string) []string {
	var values []string
	for line := range strings.Lines(string(m)) {
		if strings.TrimRight(line, "\r\n") == "" {
			break
		}
		if key, value, _ := strings.Cut(line, ":"); strings.EqualFold(key, name) {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

// RequiresPython returns the specifier for the Python versions that the wheel supports.
func (m Metadata) RequiresPython() string { return strings.Join(m.Field("Requires-Python"), ",") }

// Summary returns the wheel's one-line description.
func (m Metadata) Summary() string { return strings.Join(m.Field("Summary"), " ") }

// ServerName returns the MCP registry name that the description declares, often in an HTML comment. It searches the
// whole file, because old wheels have their description among the header fields.
func (m Metadata) ServerName() string {
	_, declared, _ := strings.Cut(string(m), "mcp-name:")
	declared, _, _ = strings.Cut(strings.TrimLeft(declared, " \t"), "-->")
	name := declared[:len(declared)-len(strings.TrimLeft(declared, pkgname.Alphanumerics+pkgname.Separators+"/"))]
	return strings.TrimRight(name, ".")
}
