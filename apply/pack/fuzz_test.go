package pack

import (
	"archive/tar"
	"bytes"
	"strings"
	"testing"
)

func FuzzPack(f *testing.F) {
	var seed bytes.Buffer
	archive := tar.NewWriter(&seed)
	for _, name := range []string{headerName, "../a"} {
		const content = `{"format_version": 1}`
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
		_, _ = archive.Write([]byte(content))
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		r := reader{origin: "origin"}
		err := r.decode(t.Context(), tar.NewReader(bytes.NewReader(data)))
		if r.Archives > 0 || err != nil && !strings.HasPrefix(err.Error(), r.origin) {
			t.Fatalf("decode kept %d archives with error %v, want none, and any error to name the pack", r.Archives, err)
		}
	})
}
