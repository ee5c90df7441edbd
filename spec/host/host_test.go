package host

import "testing"

func mustParse(t *testing.T, text string) Pattern {
	t.Helper()
	pattern, err := Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return pattern
}

func TestParseGivesOneFormThatReadsBack(t *testing.T) {
	for text, want := range map[string]string{
		"*": "*", "*:22": "*:22", "API.Example.com.": "api.example.com", "*.example.com:443": "*.example.com:443",
		"10.0.0.5:5432": "10.0.0.5:5432", "[0:0::1]:8080": "[::1]:8080", "[::1]": "::1",
		"[::ffff:10.0.0.5]:1": "10.0.0.5:1",
	} {
		pattern := mustParse(t, text)
		written, _ := pattern.MarshalText()
		var again Pattern
		if err := again.UnmarshalText(written); string(written) != want || err != nil || again != pattern {
			t.Errorf("%q is written %q and read back as %v, %v; want %q", text, written, again, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{
		"", ".", ":80", "https://example.com", "example.com/path", "me@example.com", "a..b", "a b", "a\nb", "a\x1bb",
		"bücher.example",
		"a:0", "a:65536", "a:http", "a:", "*example.com", "a.*.com", "*.*", "*.0.0.1", "127.1", "2130706433", "010.0.0.1",
		"[fe80::1%eth0]:80",
	} {
		if pattern, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, pattern)
		}
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		port          uint16
		want          bool
	}{
		{"example.com", "example.com", 80, true},
		{"example.com", "example.com", 443, true},
		{"example.com", "example.com", 22, false},
		{"example.com", "a.example.com", 443, false},
		{"example.com:22", "example.com", 443, false},
		{"*.example.com", "a.b.example.com", 443, true},
		{"*.example.com", "example.com", 443, false},
		{"*.example.com", "badexample.com", 443, false},
		{"*", "example.com", 22, true},
		{"*:443", "example.com", 22, false},
	} {
		if got := mustParse(t, c.pattern).Matches(c.name, c.port); got != c.want {
			t.Errorf("%s matches %s:%d = %t, want %t", c.pattern, c.name, c.port, got, c.want)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, c := range []struct{ wide, narrow string }{
		{"*", "*:443"},
		{"*", "*.example.com"},
		{"*.example.com", "*.a.example.com:443"},
		{"*.example.com", "a.example.com"},
		{"example.com", "example.com:443"},
	} {
		wide, narrow := mustParse(t, c.wide), mustParse(t, c.narrow)
		if !wide.Covers(narrow) || !wide.Covers(wide) || narrow.Covers(wide) {
			t.Errorf("%s should cover itself and %s, and not the other way round", wide, narrow)
		}
	}
}
