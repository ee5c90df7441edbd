package pypi

import (
	"path/filepath"
	"strings"
	"testing"

	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/wheelfile"
)

func FuzzProjectPage(f *testing.F) {
	digest := strings.Repeat("0", 64)
	f.Add(`<a href="../a-1.0-py3-none-any.whl#sha256=` + digest + `" data-requires-python="&gt;=3" data-yanked>`)
	f.Add(`{"files": [{"filename": "a-1.0-1-py3-none-any.whl", "url": "b", "hashes": {"sha256": "` + digest +
		`"}, "yanked": "c"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parseProject("a", "https://example.com/a/", []byte(text))
		if err != nil {
			return
		}
		for _, r := range p.releases {
			for _, f := range r {
				name := f.Filename
				if filepath.Base(name) != name || strings.ContainsAny(name, " \\\r\n") ||
					f.SHA256 != "" && len(f.SHA256) != len(digest) {
					t.Fatalf("%+v would go into a lock", f.Wheel)
				}
			}
		}
	})
}

func FuzzWheelMetadata(f *testing.F) {
	f.Add("[console_scripts]\na = b.c:d [e]\n")
	f.Add(`A_b[c, d] >=1; extra == "x"`)
	f.Add(`a==1.0 ; sys_platform == 'linux'`)
	f.Fuzz(func(t *testing.T, text string) {
		scripts, _ := wheelfile.ParseScripts(text)
		for name, path := range scripts.Bins() {
			if filepath.Base(name) != name || !filepath.IsLocal(path) || strings.ContainsAny(name+path, " \"'\\\r\n") {
				t.Fatalf("the script %q is %q", name, path)
			}
		}
		for _, required := range parseDependencies(text, "x") {
			if pkgname.Normalize(required.name) != required.name {
				t.Fatalf("%q is not a normal name", required.name)
			}
		}
		if m, ok := pkglock.ParseRequirement(text); ok {
			again, ok := pkglock.ParseRequirement(m.Requirement())
			if !ok || again.Requirement() != m.Requirement() || strings.ContainsAny(m.Requirement(), "\r\n") {
				t.Fatalf("%q came back as %q", m.Requirement(), again.Requirement())
			}
		}
	})
}
