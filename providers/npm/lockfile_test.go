package npm

import (
	"bytes"
	"crypto/sha512"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/spec/lock"
)

func hashedEntry(dependencies ...string) *pkglock.Entry {
	e := &pkglock.Entry{
		Version: "1.0.0", Integrity: pkgspec.FormatDigest(pkgspec.SHA512Prefix, make([]byte, sha512.Size)),
		Requirements: pkglock.Requirements{Dependencies: map[string]string{}},
	}
	for _, name := range dependencies {
		e.Dependencies[name] = "1"
	}
	return e
}

func smallTree() pkglock.Tree {
	t := pkglock.Tree{"node_modules/server": hashedEntry("a"), "node_modules/a": hashedEntry()}
	t["node_modules/server"].Bin = map[string]string{"server": "index.js"}
	return t
}

func TestHostileTreesAreRefused(t *testing.T) {
	const a = "node_modules/a"
	for _, c := range []struct {
		message string
		damage  func(pkglock.Tree)
	}{
		{"not a package's folder", func(t pkglock.Tree) { t["node_modules/../x"] = hashedEntry() }},
		{"not a package's folder", func(t pkglock.Tree) { t["/node_modules/x"] = hashedEntry() }},
		{"not a package's folder", func(t pkglock.Tree) { t["node_modules/a/lib"] = hashedEntry() }},
		{"not a package's folder", func(t pkglock.Tree) { t["node_modules/.bin"] = hashedEntry() }},
		{"not a package's folder", func(t pkglock.Tree) { t["x"] = hashedEntry() }},
		{"not locked", func(t pkglock.Tree) { t["../node_modules/x"] = hashedEntry() }},
		{"needs a, which is not locked", func(t pkglock.Tree) { delete(t, a) }},
		{"no valid version", func(t pkglock.Tree) { t[a] = nil }},
		{"no valid version", func(t pkglock.Tree) { t[a].Version = "1.0.0/../../x" }},
		{"no valid name", func(t pkglock.Tree) { t[a].Name = "@x/../../y" }},
		{"no sha512", func(t pkglock.Tree) { t[a].Integrity = "sha1-2jmj7l5rSw0yVb/vlWAYkK/YBwk=" }},
		{"marked as bundled", func(t pkglock.Tree) { t[a].InBundle, t[a].Integrity = true, "" }},
		{"inside its package", func(t pkglock.Tree) { t[a].Bin = map[string]string{"x": "../../x"} }},
		{"inside its package", func(t pkglock.Tree) { t[a].Bin = map[string]string{"../x": "x"} }},
		{"outside the registry", func(t pkglock.Tree) { t[a].Dependencies["server"] = "user/repo" }},
		{"no package asks for", func(t pkglock.Tree) { t["node_modules/server"].Name = "other" }},
		{"no package asks for extra", func(t pkglock.Tree) { t["node_modules/extra"] = hashedEntry() }},
		{"no package asks for a@2.0.0", func(t pkglock.Tree) { t[a].Version = "2.0.0" }},
		{"but gets", func(t pkglock.Tree) { t[a].Dependencies["server"] = "2" }},
	} {
		packages := smallTree()
		c.damage(packages)
		l := lockOf(t, "server@1.0.0", packages)
		_, err := New(Options{}).Packages(l.pin, l.files)
		wantError(t, err, c.message, "mcpm lock --upgrade")
	}
}

func TestTreeMustMatchItsPin(t *testing.T) {
	edit := func(old, replacement string) func(*locked) {
		return func(l *locked) {
			l.files[pkglock.FileName] = bytes.Replace(l.files[pkglock.FileName], []byte(old), []byte(replacement), 1)
			l.pin.Files = l.files.Digests()
		}
	}
	for _, c := range []struct {
		message string
		damage  func(*locked)
	}{
		{"not the tree of a", func(l *locked) { l.pin.Source = "npm:a" }},
		{"has 2.0.0", func(l *locked) { l.pin.Version = "2.0.0" }},
		{"digest for server", func(l *locked) { l.pin.Digest = "sha512-other" }},
		{"programs for server", func(l *locked) { l.pin.Bins = map[string]string{"server": "other.js"} }},
		{"its digest is not", func(l *locked) { l.pin.Files = nil }},
		{"is missing", func(l *locked) { l.files = nil }},
		{"form that mcpm writes", edit(`"version"`, `"resolved": "http://127.0.0.1:1/", "version"`)},
		{"form that mcpm writes", edit(`"version"`, `"version": "9.0.0", "version"`)},
		{"newer mcpm", edit(`"lockfileVersion": 3`, `"lockfileVersion": 4`)},
	} {
		l, s := lockOf(t, "server@1.0.0", smallTree()), New(Options{Offline: true})
		key := s.TreeKey(l.pin)
		c.damage(&l)
		wantError(t, s.Install(t.Context(), l.pin, l.files, t.TempDir(), nil), c.message)
		if l.files != nil && s.TreeKey(l.pin) == key {
			t.Errorf("%s: the damaged pin has the same tree key as the intact pin", c.message)
		}
	}
}

func TestLockSurvivesACheckoutWithCRLF(t *testing.T) {
	l := lockOf(t, "server@1.0.0", smallTree())
	converted := lock.Files{pkglock.FileName: bytes.ReplaceAll(l.files[pkglock.FileName], []byte("\n"), []byte("\r\n"))}
	if packages, err := New(Options{}).Packages(l.pin, converted); err != nil || len(packages) != 2 {
		t.Errorf("Packages = %v, %v; want two packages", packages, err)
	}
}

func TestPlatformFilter(t *testing.T) {
	packages := pkglock.Tree{}
	for name, e := range map[string]*pkglock.Entry{
		"server": hashedEntry("shared"), "wrapper": hashedEntry("musl", "helper", "shared"),
		"musl": hashedEntry(), "not-windows": hashedEntry(), "helper": hashedEntry(), "shared": hashedEntry(),
	} {
		packages[pkglock.ChildKey(pkglock.RootKey, name)] = e
	}
	packages["node_modules/server"].OptionalDependencies = map[string]string{"wrapper": "1", "not-windows": "1"}
	packages["node_modules/shared"].CPU = pkglock.StringList{"x64", "arm64"}
	packages["node_modules/musl"].Libc = pkglock.StringList{"musl"}
	packages["node_modules/not-windows"].OS = pkglock.StringList{"!win32"}
	lockOf(t, "server@1.0.0", packages)

	for machine, expected := range map[pkglock.Platform]string{
		{OS: "linux", CPU: "x64", Libc: "musl"}:  "helper musl not-windows server shared wrapper",
		{OS: "linux", CPU: "x64", Libc: "glibc"}: "not-windows server shared",
		{OS: "win32", CPU: "arm64", Libc: ""}:    "server shared",
	} {
		keys, err := packages.Installable(machine)
		if got := strings.ReplaceAll(strings.Join(keys, " "), "node_modules/", ""); err != nil || got != expected {
			t.Errorf("on %s: got %q, %v; want %q", machine, got, err, expected)
		}
	}
	_, err := packages.Installable(pkglock.Platform{OS: "linux", CPU: "s390x", Libc: "glibc"})
	wantError(t, err, "shared@1.0.0 does not run on linux s390x glibc")
}

func TestProgram(t *testing.T) {
	several := map[string]string{"server": "s.js", "admin": "bin/a.js"}
	for _, c := range []struct {
		bins                        map[string]string
		bin, entry, direct, message string
	}{
		{bins: map[string]string{"only": "o.js"}, entry: "o.js", direct: "@x/server@1.0.0"},
		{bins: map[string]string{"long": "o.js", "short": "o.js"}, entry: "o.js", direct: "@x/server@1.0.0"},
		{bins: several, entry: "s.js", direct: "@x/server@1.0.0"},
		{bins: several, bin: "admin", entry: "bin/a.js", direct: "--package @x/server@1.0.0 admin"},
		{bins: several, bin: "other", message: "one of: admin, server"},
		{
			bins:    map[string]string{"a": "a.js", "b": "b.js"},
			message: "several programs; set the server's bin to one of: a, b",
		},
		{bins: map[string]string{"server": "../../x.js"}, message: "inside its package"},
		{bins: map[string]string{"--call": "x.js"}, message: "plain name"},
		{message: "no program"},
	} {
		wanted := npmPackage("@x/server", "")
		wanted.Bin = c.bin
		got, err := New(Options{}).Program(wanted, lock.Pin{Source: "npm:@x/server", Version: "1.0.0", Bins: c.bins})
		if c.message != "" {
			wantError(t, err, c.message)
		} else if err != nil || got.Entry != "node_modules/@x/server/"+c.entry ||
			!slices.Equal(got.Direct, strings.Fields("npx -y "+c.direct)) {
			t.Errorf("with %v and %q: got %+v, %v", c.bins, c.bin, got, err)
		}
	}
}
