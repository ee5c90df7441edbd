package pypi

import (
	"slices"
	"strings"
	"testing"

	"mcpm/providers/pypi/pkglock"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

var sampleLock = strings.NewReplacer("AAAA", strings.Repeat("a", 64), "BBBB", strings.Repeat("b", 64)).Replace(
	`# Written by mcpm, format 1
# python >= 3.10
# script app = app.cli:main

# app-1.0-py3-none-any.whl
app==1.0 \
    --hash=sha256:AAAA

# leaf-2.0-py3-none-any.whl
leaf==2.0 ; sys_platform == 'win32' \
    --hash=sha256:BBBB
`)

func sample(t *testing.T) locked {
	parsed, err := pkglock.Parse([]byte(sampleLock))
	if err != nil {
		t.Fatal(err)
	}
	pin := lock.Pin{
		Source: "pypi:App", Version: "1.0", Digest: parsed.Members[0].Digest(),
		Bins: map[string]string{"app": "app.cli/main"},
	}
	return locked{pin: pin}.withText(sampleLock)
}

func TestLockFileIsReadStrictly(t *testing.T) {
	s := New(Options{})
	checkedOut := sample(t).withText(strings.ReplaceAll(sampleLock, "\n", "\r\n"))
	checkedOut.files["provenance.json"] = []byte("{}")
	if packages, err := s.Packages(checkedOut.pin, checkedOut.files); err != nil || len(packages) != 2 ||
		packages[0].Digest != checkedOut.pin.Digest {
		t.Errorf("the sample has %v (%v)", packages, err)
	}
	for _, edit := range [][2]string{
		{"\n\n# leaf", "\n\n--index-url http://127.0.0.1/\n\n# leaf"},
		{"# leaf-2.0-py3-none-any.whl", "-r other.txt"},
		{"# leaf-2.0-py3-none-any.whl", "leaf-2.0-py3-none-any.whl"},
		{"# leaf-2.0", "# ../leaf-2.0"},
		{"# leaf-2.0", "# other-2.0"},
		{"# leaf-2.0", "# leaf-2.1"},
		{"leaf==2.0", "leaf @ file:///leaf"},
		{"leaf==2.0", "leaf>=2.0"},
		{"leaf==2.0", "Leaf==2.0"},
		{"'win32'", "'win32' --no-binary leaf"},
		{"'win32'", "'${TOKEN}'"},
		{"'win32'", "'win32'\r-e ."},
		{"sha256:bb", "sha256:"},
		{"sha256:aa", "sha256:cc"},
		{"app==1.0", "app==1.0 ; os_name == 'nt'"},
		{"app.cli:main", "app.cli:other"},
		{"script app", "script ../app"},
		{"3.10", "--system"},
	} {
		l := sample(t).withText(strings.Replace(sampleLock, edit[0], edit[1], 1))
		if _, err := s.Packages(l.pin, l.files); err == nil {
			t.Errorf("a lock with %q is accepted", edit[1])
		}
	}
	newer := sample(t).withText(strings.Replace(sampleLock, "format 1", "format 2", 1))
	_, err := s.Packages(newer.pin, newer.files)
	wantError(t, err, "Upgrade mcpm")
}

func TestPinMustDescribeItsFile(t *testing.T) {
	for _, edit := range []func(*lock.Pin){
		func(p *lock.Pin) { p.Source = "pypi:other" },
		func(p *lock.Pin) { p.Source = "npm:app" },
		func(p *lock.Pin) { p.Version = "1.1" },
		func(p *lock.Pin) { p.Digest = "sha256:0" },
		func(p *lock.Pin) { p.Bins = nil },
		func(p *lock.Pin) { p.Files = nil },
	} {
		l := sample(t)
		edit(&l.pin)
		if _, err := New(Options{}).Packages(l.pin, l.files); err == nil {
			t.Errorf("the pin %+v is accepted", l.pin)
		}
	}
}

func FuzzParseTree(f *testing.F) {
	f.Add(sampleLock)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := pkglock.Parse([]byte(text)); err != nil {
			return
		}
		for word := range strings.FieldsSeq(text) {
			if word[0] == '-' && !strings.HasPrefix(word, "--hash=sha256:") {
				t.Errorf("the option %q is accepted", word)
			}
		}
	})
}

func TestCheckPackage(t *testing.T) {
	overriding := func(overrides map[string]string) stack.Package {
		p := pypiPackage("app", "")
		p.Overrides = overrides
		return p
	}
	for _, p := range []stack.Package{
		pypiPackage("My_App[cli, fast]", ">=1.2, <2"), pypiPackage("a", "1.2"), overriding(map[string]string{"leaf": "<2"}),
	} {
		if err := CheckPackage(p); err != nil {
			t.Errorf("%+v: %v", p, err)
		}
	}
	for _, test := range []struct {
		p    stack.Package
		want string
	}{
		{pypiPackage("app==1.2", ""), `source = "pypi:app" and version = "1.2"`},
		{pypiPackage("-e", ""), "does not name"},
		{pypiPackage("app[", ""), "does not name"},
		{pypiPackage("app[]", ""), "does not name"},
		{pypiPackage("app @ https://user:secret@example.com/a.whl", ""), "does not name"},
		{pypiPackage("app", "^1"), `"~=1.0"`},
		{pypiPackage("app", "latest"), "no tags"},
		{pypiPackage("app", "1\nother"), "not valid for a package index"},
		{overriding(map[string]string{"--index-url": "1"}), "not the name"},
		{overriding(map[string]string{"leaf": "@ https://user:secret@example.com"}), "override of leaf"},
		{overriding(map[string]string{"leaf": ""}), "override of leaf"},
		{overriding(map[string]string{"App": "1"}), "own package"},
		{overriding(map[string]string{"a_b": "1", "a-b": "2"}), "twice"},
	} {
		err := CheckPackage(test.p)
		wantError(t, err, test.want)
		if strings.Contains(err.Error(), "secret") {
			t.Errorf("the error repeats a password: %v", err)
		}
	}
}

func TestChoiceOfProgram(t *testing.T) {
	s, wanted := New(Options{}), pypiPackage("my_app[cli]", "")
	pin := lock.Pin{Source: "pypi:my_app[cli]", Version: "1.0", Bins: map[string]string{"admin": "a/b", "my_app": "a/c"}}
	for bin, chosen := range map[string]string{"": "my_app", "admin": "admin"} {
		wanted.Bin = bin
		program, err := s.Program(wanted, pin)
		if err != nil || program.Entry != "launch/"+chosen+".py" ||
			!slices.Equal(program.Direct, []string{"uvx", "--from", "my-app[cli]==1.0", chosen}) {
			t.Errorf("bin %q gives %+v (%v)", bin, program, err)
		}
	}
	wanted.Bin = "other"
	_, err := s.Program(wanted, pin)
	wantError(t, err, "one of: admin, my_app")

	pin.Bins = map[string]string{"--with": "a/b"}
	_, err = s.Program(pypiPackage("my_app", ""), pin)
	wantError(t, err, "cannot name a program")
}
