package pep440

import (
	"testing"
)

func FuzzVersions(f *testing.F) {
	f.Add("v1!2.0-RC.1_post.dev+Ab-01", "1.0.dev1", "1.0-1")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		var versions []Version
		for _, text := range []string{a, b, c} {
			v, ok := Parse(text)
			if !ok {
				return
			}
			if again, ok := Parse(v.String()); !ok || !again.Equal(v) || again.String() != v.String() {
				t.Fatalf("%v came back as %v", v, again)
			}
			versions = append(versions, v)
		}
		x, y, z := versions[0], versions[1], versions[2]
		if x.Compare(y) != -y.Compare(x) || x.Compare(y) == y.Compare(z) && x.Compare(z) != x.Compare(y) {
			t.Fatalf("%v are not consistently ordered", versions)
		}
	})
}

func FuzzSpecifier(f *testing.F) {
	f.Add(">= 1.2a1, !=1.3.*,~=1.2,<2", "1.4+x")
	f.Fuzz(func(t *testing.T, text, version string) {
		s, isSpecifier := ParseSpecifier(text)
		v, isVersion := Parse(version)
		if !isSpecifier || !isVersion {
			return
		}
		if again, ok := ParseSpecifier(s.String()); !ok || again.String() != s.String() || again.Allows(v) != s.Allows(v) {
			t.Fatalf("%v came back as %v", s, again)
		}
		if exact, _ := ParseSpecifier(v.String()); !exact.Allows(v) || !exact.IsExact() || s.Floor(v).Compare(v) < 0 {
			t.Fatalf("%v as a specifier does not match exactly itself, or the floor of %v is below it", v, s)
		}
	})
}
