package pep440

import (
	"cmp"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) Version {
	t.Helper()
	v, ok := Parse(text)
	if !ok {
		t.Fatalf("%q is not read as a version", text)
	}
	return v
}

func TestOrder(t *testing.T) {
	ascending := strings.Fields(`0.9 1.0.dev2 1.0a1.dev1 1.0a1 1.0a2 1.0b1 1.0b1.post1 1.0rc1 1.0 1.0+abc 1.0+abc.2
		1.0+2 1.0+10 1.0.post1.dev1 1.0.post1 1.0.1 1.2 1.10 2026.1 1!0.1`)
	for i, a := range ascending {
		for j, b := range ascending {
			if got := parse(t, a).Compare(parse(t, b)); got != cmp.Compare(i, j) {
				t.Errorf("%s compared with %s is %d, want %d", a, b, got, cmp.Compare(i, j))
			}
		}
	}
}

func TestSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"v01.02": "1.2", "1.0-ALPHA": "1.0a0", "1.0_preview.3": "1.0rc3", "1.0c1": "1.0rc1", "1.0-4": "1.0.post4",
		"1.0rev": "1.0.post0", "0!1dev": "1.dev0", "2!1.0+Ubuntu-1": "2!1.0+ubuntu.1",
	} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("%s is written %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "latest", "1.", "1..2", "1.0\n", " 1", "1+", "1+\u212a", "9999999999999999999"} {
		if v, ok := Parse(text); ok {
			t.Errorf("%q is read as %s", text, v)
		}
	}
}

func TestSpecifiers(t *testing.T) {
	for _, test := range []struct{ specifier, allowed, refused string }{
		{"", "0 1a1", ""},
		{"1.2", "1.2 1.2.0 1.2+local", "1.2.1 1.2.post1 1.2rc1"},
		{"==1.2+a", "1.2+a", "1.2 1.2+b"},
		{"1.2.*", "1.2 1.2.9 1.2rc1", "1.20 1.3 1!1.2"},
		{"!=1.*", "2 0.9", "1 1.5"},
		{"~=1.2", "1.2 1.9", "1.1 2.0 2.0a1"},
		{"~= 1.2.3", "1.2.3 1.2.9", "1.3 1.2.2"},
		{">=1, <2", "1 1.9 1.9rc1", "0.9 2 2.0rc1 2.dev0"},
		{"<2rc2", "2rc1", "2rc2 2"},
		{"<=1", "1 1+local", "1.post1"},
		{">1", "1.0.1", "1 1.post1 1+local"},
		{">1.post1", "1.post2", "1.post1"},
	} {
		specifier, ok := ParseSpecifier(test.specifier)
		if !ok {
			t.Fatalf("%q is not read as a specifier", test.specifier)
		}
		for versions, want := range map[string]bool{test.allowed: true, test.refused: false} {
			for version := range strings.FieldsSeq(versions) {
				if specifier.Allows(parse(t, version)) != want {
					t.Errorf("%q allows %s: %t", test.specifier, version, !want)
				}
			}
		}
	}
	for _, text := range []string{
		"^1", "~1.2", "~=1", ">=1.*", "===1", ">1+a", "==1a1.*", ">=1,", ">=1;os_name=='a'", "=1", ">=1\n-e .",
	} {
		if specifier, ok := ParseSpecifier(text); ok {
			t.Errorf("%q is read as %s", text, specifier)
		}
	}
}

func TestFloor(t *testing.T) {
	for text, want := range map[string]string{
		"": "3.10", ">=3.8": "3.10", "<3.13,>=3.11.0": "3.11", "~=3.12.4": "3.12.4", "==3.13.*": "3.13", ">3.11": "3.11.1",
		"!=3.14": "3.10",
	} {
		specifier, _ := ParseSpecifier(text)
		if got := specifier.Floor(Release(3, 10)).String(); got != want {
			t.Errorf("the floor of %q is %s, want %s", text, got, want)
		}
	}
}
