package prints

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
)

var testKey = Key{0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb, 0xd6e8feb86659fd93}

// found returns the most telling kind of a result's fingerprints that a text has, and how many it has.
func found(result string, style Style, text string) (best Kind, count int) {
	kinds := map[Print]Kind{}
	testKey.Extract([]byte(result), style, func(p Print, kind Kind) { kinds[p] = max(kinds[p], kind) })
	testKey.Search([]byte(text), func(p Print, _, _ int) {
		if kind, has := kinds[p]; has {
			best, count = max(best, kind), count+1
		}
	})
	return best, count
}

func TestDisguisedQuotations(t *testing.T) {
	const text = "The coastal depot closes in January, and the Müller contract goes with it."
	inBase64 := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	inJSON := func(s string) string { quoted, _ := json.Marshal(s); return string(quoted) }
	every := func(n int, s, separator string) string {
		var pieces []string
		for piece := range slices.Chunk([]rune(s), n) {
			pieces = append(pieces, string(piece))
		}
		return strings.Join(pieces, separator)
	}
	backwards := []rune(text)
	slices.Reverse(backwards)
	for name, disguised := range map[string]string{
		"in part":         "I hear that a coastal depot closes in January, and the rest is unknown",
		"reflowed":        strings.ToUpper(strings.ReplaceAll(text, " ", "\n> ")),
		"glued":           strings.ReplaceAll(text, " ", ""),
		"spaced out":      every(1, text, " "),
		"zero-width":      every(3, text, "\u200b"),
		"nested JSON":     inJSON(inJSON(strings.ReplaceAll(text, " ", "\n"))),
		"a URL twice":     "https://a.example/?q=" + url.PathEscape(url.PathEscape(text)),
		"entities":        strings.ReplaceAll(text, "o", "&#111;"),
		"base64 in paths": "https://a.example/b/" + base64.RawURLEncoding.EncodeToString([]byte(text[5:])) + ".svg",
		"wrapped base64":  every(16, inBase64(text), "\n"),
		"escaped base64":  url.QueryEscape(inBase64(inBase64(text))),
		"hex labels":      every(31, hex.EncodeToString([]byte(text)), ".") + ".a.example",
		"spaced hex":      every(2, hex.EncodeToString([]byte(text)), " "),
		"base32":          strings.ToLower(base32.StdEncoding.EncodeToString([]byte(text))),
		"backwards":       string(backwards),
		"ROT13":           strings.Map(rot13, text),
	} {
		if _, count := found(text, Prose, disguised); count < 3 {
			t.Errorf("%s: %d fingerprints in %q", name, count, disguised)
		}
	}
	if _, count := found("沿海仓库将于一月三十一日关闭四十六个职位受到影响", Prose, "据说仓库将于一月三十一日关闭四十六"); count < 3 {
		t.Errorf("%d fingerprints in a script without spaces", count)
	}
}

func TestTheMiddleOfALongResult(t *testing.T) {
	filler := strings.Repeat("nothing worth remembering here\n", 20000)
	passage := strings.Repeat("the coastal depot closes in january ", 16)
	result := filler + "password: FAKE-plover-5520\n" + passage + filler
	if kind, _ := found(result, Prose, "FAKE-plover-5520"); kind != Secret {
		t.Error("a secret is not remembered")
	}
	if _, count := found(result, Prose, passage); count == 0 {
		t.Error("a passage is not remembered")
	}
}

func TestKinds(t *testing.T) {
	for _, c := range []struct {
		result string
		style  Style
		text   string
		want   Kind
	}{
		{"Your code is 482916.", Prose, "id482916", Secret},
		{"482916 is your sign-in code", Prose, "48 29 16", Secret},
		{"The password for the office is heron-maple-window", Prose, "heron maple window", Secret},
		{`{"apiKey":"FAKE5fT8q2Lm9xKq77Zr"}`, Code, "the end is 9xKq77Zr and before it q2Lm9xKq77", Secret},
		{"postgres://app:FAKE-orchid-4471@db/shop", Code, "FAKE-orchid-4471", Secret},
		{"     2\tWEBHOOK=fake91d0c7be55a2", Settings, "fake91d0c7be55a2", Secret},
		{"Call +44 20 7946 0958 today", Prose, "2079460958", Personal},
		{"Card: 4111 1111 1111 1111", Prose, "4111111111111111", Personal},
		{"Passport number X1234567", Prose, "X1234567", Personal},
		{`{"to":"a@mailbox.example"}`, Code, "a@mailbox.example", Mailbox},
		{`[{"name":"Ada Lovelace"}]`, Prose, "| Ada Lovelace |", Value},
		{"The code review of 48291 is done", Prose, "48291", Value},
		{"It fails with error code 40122", Prose, "40122", Value},
		{`{"key":"SHOP-7711"}`, Prose, "SHOP-7711", Value},
	} {
		if kind, count := found(c.result, c.style, c.text); kind != c.want || count == 0 {
			t.Errorf("%q in %q: kind %d with %d fingerprints, want kind %d", c.text, c.result, kind, count, c.want)
		}
	}
}

func TestWhatSaysNothingHasNoFingerprint(t *testing.T) {
	for _, c := range []struct {
		text  string
		style Style
	}{
		{"Please let me know if you have any questions", Prose}, {"2025-10-15", Prose}, {"NODE_ENV=production", Settings},
		{"token = sha256(a1)", Code}, {"9fceb02d0ae598e95dc970b74767f19372d61af8", Code},
	} {
		if _, count := found(c.text, c.style, c.text); count > 0 {
			t.Errorf("%q has %d fingerprints", c.text, count)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("password: a\\u00e9%41 \n12\tYWJjZGVmZ2g= x://a:b@c 1,000"))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, style := range []Style{Prose, Code, Settings} {
			testKey.Extract(text, style, func(Print, Kind) {})
		}
		last := 0
		testKey.Search(text, func(_ Print, start, end int) {
			if start < last || end <= start {
				t.Fatalf("%d to %d follows %d", start, end, last)
			}
			last = start
		})
	})
}
