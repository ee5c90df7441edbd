package ledger

import (
	"bytes"
	"slices"
	"testing"
	"time"
)

func FuzzRow(f *testing.F) {
	f.Add("a\tb\x1f", `"c`, int64(1)<<62)
	f.Fuzz(func(t *testing.T, tool, path string, size int64) {
		d := decoder{sources: map[string]*Source{}}
		sum := checksum([]byte(tool))
		d.decode(append(sum[:], tool...))

		row := Row{
			Source: &Source{Server: path, Tool: tool}, Time: time.UnixMilli(1), BytesIn: size,
			Named: Named{Written: []string{path, tool}},
		}
		line := bytes.TrimSuffix(appendRow(nil, row), []byte("\n"))
		tool, path = tool[:min(len(tool), maxField)], path[:min(len(path), maxField)]
		if bytes.Contains(line, []byte("\n")) || !d.decode(line) ||
			*d.row.Source != (Source{Server: path, Tool: tool}) || d.row.BytesIn != max(size, 0) ||
			!slices.Equal(d.row.Written, []string{path, tool}) {
			t.Fatalf("%q was decoded as %+v, %+v; want the row that was encoded", line, d.row, d.row.Source)
		}
	})
}
