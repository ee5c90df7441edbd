package npm

import (
	"path/filepath"
	"testing"

	"mcpm/providers/npm/pkglock"
)

func FuzzLockfile(f *testing.F) {
	seed, _ := pkglock.Encode(smallTree())
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := pkglock.ParseAnyLayout(data)
		if err != nil {
			return
		}
		for key := range decoded {
			if key != pkglock.RootKey && !filepath.IsLocal(key) {
				t.Fatalf("%q is outside the tree", key)
			}
		}
		canonical, _ := pkglock.Encode(decoded)
		if _, err := pkglock.Parse(canonical); err != nil {
			t.Fatalf("%v:\n%s", err, canonical)
		}
	})
}
