package npm

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzNpmrc(f *testing.F) {
	f.Add("a[] = 'b' ; c\r//d/:_authToken=\\${A}${B?}\n", `x;"#\`)
	f.Fuzz(func(t *testing.T, text, value string) {
		env := environ{"A=b"}
		parseNpmrc(text, env)
		if !utf8.ValidString(value) || strings.Contains(value, "${") || strings.Contains(text, "]") {
			return
		}
		quoted, _ := json.Marshal(value)
		if got := parseNpmrc(text+"\nkey = "+string(quoted), env)["key"]; !slices.Equal(got, []string{value}) {
			t.Fatalf("%s was read as %q", quoted, got)
		}
	})
}

func FuzzRanges(f *testing.F) {
	f.Add("^1.2.3-a || 2.x - 3 || ~> 4", ">=1 <2.0.0", "1.5.0")
	f.Fuzz(func(t *testing.T, a, b, version string) {
		first, isFirst := parseRange(a)
		second, isSecond := parseRange(b)
		v, isVersion := parseVersion(version)
		if !isFirst || !isSecond || !isVersion {
			return
		}
		overlap := first.overlaps(second)
		if overlap != second.overlaps(first) || !overlap && first.contains(v) && second.contains(v) {
			t.Fatalf("%q and %q, with %s: overlap is %v", a, b, v, overlap)
		}
	})
}

func FuzzLockfile(f *testing.F) {
	seed, _ := encodeLockfile(smallTree())
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := decodeTree(data)
		if err != nil {
			return
		}
		for key := range decoded {
			if key != rootKey && !filepath.IsLocal(key) {
				t.Fatalf("%q is outside the tree", key)
			}
		}
		canonical, _ := encodeLockfile(decoded)
		if _, err := parseTree(canonical); err != nil {
			t.Fatalf("%v:\n%s", err, canonical)
		}
	})
}

func FuzzPathInPackage(f *testing.F) {
	f.Add(`package\.//a/b`)
	f.Fuzz(func(t *testing.T, name string) {
		inside, err := pathInPackage(name)
		if err == nil && (!strings.HasPrefix(filepath.Join("/a", inside)+"/", "/a/") || strings.Contains(inside, `\`)) {
			t.Fatalf("%q became %q", name, inside)
		}
	})
}
