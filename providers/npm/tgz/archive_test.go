package tgz

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzPathInPackage(f *testing.F) {
	f.Add(`package\.//a/b`)
	f.Fuzz(func(t *testing.T, name string) {
		inside, err := pathInPackage(name)
		joined := filepath.ToSlash(filepath.Join("/a", inside))
		if err == nil && (!strings.HasPrefix(joined+"/", "/a/") || strings.Contains(inside, `\`)) {
			t.Fatalf("%q became %q", name, inside)
		}
	})
}

func TestImpliedFoldersCountAgainstTheBudget(t *testing.T) {
	var tarball bytes.Buffer
	compressed := gzip.NewWriter(&tarball)
	writer := tar.NewWriter(compressed)
	err := errors.Join(writer.WriteHeader(&tar.Header{Name: "package/a/b/c"}), writer.Close(), compressed.Close())
	if err != nil {
		t.Fatal(err)
	}
	var budget Budget
	budget.paths.Store(maxTreePaths - 2)
	err = Walk(t.Context(), &tarball, &budget, func(File) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "files and folders") {
		t.Errorf("Walk error = %v, want the limit on files and folders", err)
	}
}
