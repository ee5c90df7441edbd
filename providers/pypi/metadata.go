package pypi

import (
	"context"
	"strings"

	"mcpm/providers/fetch"
)

// metadata is a wheel's METADATA: header fields, an empty line and the description.
type metadata string

// field returns each value of a header field, without any continuation lines.
func (m metadata) field(name string) []string {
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

func (m metadata) requiresPython() string { return strings.Join(m.field("Requires-Python"), ",") }

func (m metadata) summary() string { return strings.Join(m.field("Summary"), " ") }

// serverName returns the name in the MCP registry that the description claims,
// often in an HTML comment. Old wheels have their description among the fields.
func (m metadata) serverName() string {
	_, claim, _ := strings.Cut(string(m), "mcp-name:")
	claim, _, _ = strings.Cut(strings.TrimLeft(claim, " \t"), "-->")
	name := claim[:len(claim)-len(strings.TrimLeft(claim, alphanumerics+separators+"/"))]
	return strings.TrimRight(name, ".")
}

// inspect reads a wheel's account of itself from bytes that have its hash.
func (s *Source) inspect(ctx context.Context, project string, w wheel) (about metadata, found scripts, err error) {
	err = s.readWheel(ctx, project, w, func(content *archive) error {
		data, err := content.readInfo("METADATA")
		about, found = metadata(data), content.scripts
		return err
	})
	return about, found, err
}

// metadataOf spares the download of a wheel where the index allows. An index
// that lies here gains nothing: Install goes by the wheels themselves.
func (s *Source) metadataOf(ctx context.Context, project string, f file) (metadata, error) {
	if !f.hasMetadata {
		about, _, err := s.inspect(ctx, project, f.wheel)
		return about, err
	}
	address := *f.address
	address.Path, address.RawPath = address.Path+".metadata", address.EscapedPath()+".metadata"
	data, err := s.get(ctx, fetch.Request{URL: address.String(), Limit: maxMetadataSize})
	return metadata(data), err
}
