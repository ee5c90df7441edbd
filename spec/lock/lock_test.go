package lock

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

func pin(name, version string) Pin {
	return Pin{
		Source:   "npm:@acme/" + name,
		Version:  version,
		Digest:   "sha512-" + strings.Repeat("A", 80) + version,
		Released: time.Date(2026, 8, 1, 14, 0, 0, 5e8, time.FixedZone("", 2*60*60)),
		Bins:     map[string]string{name: "dist/index.js"},
		Files:    Files{"package-lock.json": []byte(name + version)}.Digests(),
	}
}

func equal(a, b Lock) bool {
	return maps.EqualFunc(a.Pins, b.Pins, Pin.Equal) && maps.Equal(a.Captures, b.Captures)
}

const canonical = header + `
format_version = 2

server "a" {
  source   = "npm:a"
  version  = "1.0.0"
  digest   = "sha512-a"
}

server "b" {
  source   = "npm:b"
  version  = "2.0.0"
  tag      = "next"
  digest   = "sha512-b"
  released = "2026-08-01T12:00:00.5Z"
  bins = {
    "b" = "./cli.js"
    "b-admin" = "admin.js"
  }
  overrides = {
    "@acme/c" = "3.0.0"
  }
  files = {
    "package-lock.json" = "sha256:b"
  }
}
`

func TestFormat1IsReadAndNeedsNoRewrite(t *testing.T) {
	old := strings.Replace(canonical, "format_version = 2", "format_version = 1", 1)
	parsed, err := Parse([]byte(old))
	if err != nil || string(parsed.Bytes()) != canonical {
		t.Fatalf("got %v and:\n%s", err, parsed.Bytes())
	}
	for text, want := range map[string]bool{
		canonical: true, old: true, strings.ReplaceAll(old, "\n", "\r\n"): true, old + "\n": false, "": false,
	} {
		if parsed.IsWrittenAs([]byte(text)) != want {
			t.Errorf("IsWrittenAs is not %t for %q", want, text)
		}
	}
}

func TestCanonicalForm(t *testing.T) {
	want := Lock{Pins: map[string]Pin{
		"a": {Source: "npm:a", Version: "1.0.0", Digest: "sha512-a", Bins: map[string]string{}},
		"b": {
			Source: "npm:b", Version: "2.0.0", Tag: "next", Digest: "sha512-b", Released: pin("", "").Released,
			Bins:      map[string]string{"b": "./cli.js", "b-admin": "admin.js"},
			Overrides: map[string]string{"@acme/c": "3.0.0"},
			Files:     map[string]string{"package-lock.json": "sha256:b"},
		},
	}}
	if got := string(want.Bytes()); got != canonical {
		t.Errorf("got:\n%s", got)
	}
	if _, problems := syntax.Parse(diag.File{Data: want.Bytes()}); problems.HasErrors() {
		t.Errorf("the lock is not HCL: %v", problems)
	}
	restyled := strings.NewReplacer(`"b" = "./cli.js"`+"\n", `b="./cli.js", /* why */`, "\nserver",
		"// note\nserver").Replace(canonical) + "# end"
	for _, text := range []string{canonical, restyled, diag.BOM + strings.ReplaceAll(canonical, "\n", "\r\n")} {
		if got, err := Parse([]byte(text)); err != nil || !equal(got, want) {
			t.Errorf("Parse = %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestEqualSeesEveryField(t *testing.T) {
	for _, old := range []string{"npm:b", "2.0.0", "next", "sha512-b", "00.5Z", "cli.js", "3.0.0", "sha256:b"} {
		before, _ := Parse([]byte(canonical))
		after, err := Parse([]byte(strings.Replace(canonical, old, "1"+old[1:], 1)))
		if err != nil || before.Pins["b"].Equal(after.Pins["b"]) {
			t.Errorf("a change to %s is not seen (%v)", old, err)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"format_version = 2", "format_version = 3\nnew = 1", "Upgrade mcpm."},
		{"format_version = 2", "format_version = 0", "Invalid format_version"},
		{"format_version = 2", "", "Expected format_version"},
		{"format_version = 2", "format_version = 2\nnew = 1", "Expected server"},
		{canonical, "\n", "The lock is empty"},
		{canonical, strings.ReplaceAll(canonical, "\n", "\r"), "carriage return alone"},
		{canonical, "\xff\xfe#\x00\n\x00", "as a UTF-16 file does"},
		{`server "a"`, `server "../a"`, "Invalid server name"},
		{`server "a"`, `server "b"`, "pinned twice"},
		{`server "a"`, `plugin "a"`, "Expected server"},
		{`tag      = "next"`, `score = "1"`, `Unknown attribute "score"`},
		{`tag      = "next"`, `source = "npm:c"`, "set twice"},
		{`"next"`, `"${a}"`, "plain string"},
		{`"next"`, strings.Repeat("[", 1000), "plain string"},
		{`"next"`, `"next`, "not terminated"},
		{"  }\n}\n", "", "plain string"},
		{"# Written", strings.Repeat("#", MaxFileSize), "larger than"},
		{`"sha512-a"`, `""`, "needs a source"},
		{`12:00:00.5Z`, ``, "Expected a time"},
		{`"b-admin"`, `"b"`, "set twice"},
		{`./cli.js`, `a/../../cli.js`, "outside its package"},
		{`./cli.js`, `/bin/sh`, "outside its package"},
		{`./cli.js`, `..\\cli.js`, "outside its package"},
		{`package-lock.json`, `../x`, "Invalid file name"},
		{`package-lock.json`, `..`, "Invalid file name"},
		{`package-lock.json`, `a\\b`, "Invalid file name"},
		{`package-lock.json`, `c:x`, "Invalid file name"},
		{`package-lock.json`, `.npmrc`, "Invalid file name"},
		{`package-lock.json`, `NUL.json`, "Invalid file name"},
	} {
		_, err := Parse([]byte(strings.Replace(canonical, test.old, test.new, 1)))
		problems, ok := errors.AsType[*diag.Error](err)
		if !ok || len(problems.Diagnostics) != 1 || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40s: got %v, want one problem with %q", test.new, err, test.want)
		}
	}
}

func TestFileDigestIgnoresLineEnds(t *testing.T) {
	if FileDigest([]byte("a\r\nb")) != FileDigest([]byte("a\nb")) ||
		FileDigest([]byte("ab")) == FileDigest([]byte("a\nb")) {
		t.Error("FileDigest must treat CRLF as LF, and must not ignore line breaks")
	}
}

func TestRoundTrip(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a$%{}\"\\\n\r\x00<=é\u202e")), 1, 12, -1)
	pins := rapid.Custom(func(t *rapid.T) Pin {
		return Pin{
			Source: text.Draw(t, "source"), Version: text.Draw(t, "version"), Digest: text.Draw(t, "digest"),
			Released:  time.Unix(0, rapid.Int64().Draw(t, "released")),
			Overrides: rapid.MapOf(text, text).Draw(t, "overrides"),
		}
	})
	captures := rapid.Custom(func(t *rapid.T) Capture {
		return Capture{
			State: Listed, Inputs: text.Draw(t, "inputs"), Digest: text.Draw(t, "digest"), Reason: text.Draw(t, "reason"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.StringMatching(`x[a-c-]{0,2}`)
		want := Lock{
			Pins: rapid.MapOf(names, pins).Draw(t, "pins"), Captures: rapid.MapOf(names, captures).Draw(t, "captures"),
		}
		if got, err := Parse(want.Bytes()); err != nil || !equal(got, want) {
			t.Fatalf("got %+v, %v from\n%s", got, err, want.Bytes())
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(canonical))
	f.Add([]byte("<<<<<<< a\nformat_version = 1\n=======\n>>>>>>> b\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, side := range SplitConflict(data) {
			if lock, err := Parse(side); err == nil {
				if again, err := Parse(lock.Bytes()); err != nil || !equal(again, lock) {
					t.Fatalf("%+v came back as %+v, %v", lock, again, err)
				}
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, count := range []int{50, 500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			lock := Lock{Pins: map[string]Pin{}}
			for i := range count {
				name := fmt.Sprint("server-", i)
				lock.Pins[name] = pin(name, "1.2.3")
			}
			data := lock.Bytes()
			for b.Loop() {
				if _, err := Parse(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
