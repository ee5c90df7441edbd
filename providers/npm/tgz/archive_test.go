package tgz

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzPathInPackage(f *testing.F) {
	f.Add(`package\.//a/b`)
	f.Fuzz(func(t *testing.T, name string) {
		inside, err := pathInPackage(name)
		if err == nil && (!strings.HasPrefix(filepath.Join("/a", inside)+"/", "/a/") || strings.Contains(inside, `\`)) {
			t.Fatalf("%q became %q", name, inside)
		}
	})
}
