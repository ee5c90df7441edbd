package npm

import (
	"encoding/json"
	"strings"
	"testing"

	"mcpm/spec/lock"
)

func TestPick(t *testing.T) {
	deprecated := &manifest{Deprecated: json.RawMessage(`"no"`)}
	p := packument{
		Tags: map[string]string{"latest": "1.1.0", "next": "3.0.0-rc"},
		Versions: map[string]*manifest{
			"1.0.0": {}, "1.1.0": {}, "1.2.0": {}, "2.0.0": {}, "2.1.0": deprecated, "3.0.0-rc": {},
		},
	}
	for wanted, expected := range map[string]string{
		"": "1.1.0", "^1": "1.1.0", ">1.1": "2.0.0", "~2.1": "2.1.0", "next": "3.0.0-rc", "3": "", "beta": "",
	} {
		if got, _ := p.pick(wanted); got != expected {
			t.Errorf("%q picks %q, want %q", wanted, got, expected)
		}
	}
}

func TestFits(t *testing.T) {
	s, pin := New(Options{}), lock.Pin{Source: "npm:a", Version: "1.2.3-rc", Tag: "next"}
	for version, expected := range map[string]bool{
		"": true, "next": true, "latest": false, "^1.2.3-a": true, "^1": false, "1.2.3-rc": true,
	} {
		if got := s.Fits(npmPackage("a", version), pin); got != expected {
			t.Errorf("Fits(%q) = %t, want %t", version, got, expected)
		}
	}
	overridden := npmPackage("a", "")
	overridden.Overrides = map[string]string{"b": "1"}
	if s.Fits(npmPackage("b", ""), pin) || s.Fits(overridden, pin) {
		t.Error("the pin fits another source or other overrides")
	}
}

func TestCheckPackage(t *testing.T) {
	valid := npmPackage("@scope/Name.js", ">=1.2 <2 || 3.x")
	valid.Overrides = map[string]string{"a": "1.0.0", "@b/c@^1": "^2"}
	if err := CheckPackage(valid); err != nil {
		t.Error(err)
	}
	for _, name := range []string{
		"", "-g", ".a", "_a", "a/b", "@a", "@a/", "@a/b/c", "@a/..", "a b", "a.tgz", "github:a/b", "node_modules",
		strings.Repeat("a", 215),
	} {
		wantError(t, CheckPackage(npmPackage(name, "")), "does not name an npm package")
	}
	wantError(t, CheckPackage(npmPackage("@a/b@1.2", "")), `source = "npm:@a/b" and version = "1.2"`)
	for _, spec := range []string{
		"-1", "--tag=x", " ", "a/b", "file:x", "npm:a@1", "http://x", ".", "x.tgz", "1.0.0-a.tgz", "!=1", "1,2", "1 ||",
		"01", "1.x.3", "^", "$a",
	} {
		wantError(t, CheckPackage(npmPackage("a", spec)), "The version is not")
		valid.Overrides = map[string]string{"a": spec}
		wantError(t, CheckPackage(valid), `The override for "a"`)
		valid.Overrides = map[string]string{"a@" + spec: "1"}
		wantError(t, CheckPackage(valid), "A key of overrides")
	}
}
