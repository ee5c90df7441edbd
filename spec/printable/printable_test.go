package printable

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		`plain "é" 日本 \ �`:  `plain "é" 日本 \ �`,
		"\x1b[2J\a\r\n\t":   `\x1b[2J\a\r\n\t`,
		"\u009b\u202e":      `\u009b\u202e`,
		"\u200b\U000e0041":  `\u200b\U000e0041`,
		"\xff\xc3 \u2028ok": `\xff\xc3 \u2028ok`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestLinesKeepsOnlyLineFeeds(t *testing.T) {
	if got, want := Lines("a\r\nb\x1b\n"), "a\\r\nb\\x1b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\x1b\xff\u202e")
	f.Fuzz(func(t *testing.T, text string) {
		got := Line(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsGraphic(r) }) ||
			Line(got) != got {
			t.Errorf("Line(%q) = %q", text, got)
		}
	})
}
