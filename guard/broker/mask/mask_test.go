package mask

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const value, placeholder = "key_Fake/Value+0123456789=", "key_PlaceholderOfSameSize="

func TestEncodedValuesAreHidden(t *testing.T) {
	forms := Of(value, placeholder)
	if got := forms.Text("<" + value + ">"); got != "<"+placeholder+">" {
		t.Errorf("got %q, want the placeholder", got)
	}
	for _, text := range []string{
		url.QueryEscape(value), strings.ToLower(value), hex.EncodeToString([]byte(value)),
		strings.ReplaceAll(value, "/", `\/`),
	} {
		if got := forms.Text(text); len(got) != len(text) || got[8:16] == text[8:16] {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, user := range []string{"", "a", "ab"} {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			decoded, err := encoding.DecodeString(forms.Text(encoding.EncodeToString([]byte(user + ":" + value + "!"))))
			if err != nil || !strings.Contains(string(decoded), "PlaceholderOfSameSiz") {
				t.Errorf("after the user %q, base64 has %q (%v)", user, decoded, err)
			}
		}
	}
}

func TestThePartsOfALoginAreHidden(t *testing.T) {
	const login = "me:fake-password-0123"
	for _, value := range []string{login, base64.StdEncoding.EncodeToString([]byte(login))} {
		if got := Of(value, "").Text("wrong: fake-password-0123"); strings.Contains(got, "password") {
			t.Errorf("with the value %q, got %q", value, got)
		}
	}
}

// escapeAll spells each byte of a text that is not among kept in a format.
func escapeAll(text, format, kept string) (escaped string) {
	for _, b := range []byte(text) {
		if strings.IndexByte(kept, b) >= 0 {
			escaped += string(b)
		} else {
			escaped += fmt.Sprintf(format, b)
		}
	}
	return escaped
}

// The value is too short to have ends, so only a match of all of it can hide it.
func TestEscapedValuesAreHiddenInFull(t *testing.T) {
	const short, letters = "2bFake/Val+ue~?>_=", "2bFakeVlu"
	inBase64 := base64.StdEncoding.EncodeToString([]byte(short))
	texts := []string{
		"2BfAKE/vAL+UE~?>_=", `2bFake\\\/Val+ue~?\\u003e_=`, "2bFake&sol;Val&plus;ue~&quest;&gt;&lowbar;&equals;",
		url.QueryEscape(url.QueryEscape(short)), strings.ToLower(url.QueryEscape(inBase64)),
		hex.EncodeToString([]byte(inBase64)), base64.URLEncoding.EncodeToString([]byte(inBase64)),
	}
	for _, format := range []string{"%%%02x", "%%%02X", `\u%04x`, `\x%02x`, "&#%d;", "&#x%X;", "&amp;#%03d;"} {
		for _, kept := range []string{"", letters, letters + "/_"} {
			texts = append(texts, escapeAll(short, format, kept))
		}
	}
	forms := Of(short, "")
	for _, text := range texts {
		if got, want := forms.Text(`a\n"`+text+`"`), `a\n"`+strings.Repeat("x", len(text))+`"`; got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
	for text, want := range map[string]string{
		"%" + short: "%", inBase64[:9] + `\n` + inBase64[9:]: `\n`, short[:9] + "\r\n" + short[9:]: "\r\n",
		escapeAll(short, "%c\x00", ""): strings.Repeat("\x00", len(short)),
	} {
		if got := forms.Text(text); strings.ReplaceAll(got, "x", "") != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	for value, text := range map[string]string{"fake%2Fvalue%3D01": "fake%252Fvalue%253D01", "fäke 1": `f\u00e4ke+1`} {
		if got := Of(value, "").Text(text); strings.Trim(got, "x") != "" {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestStreamHidesTheSameHoweverItIsCut(t *testing.T) {
	const long = "Fake0123456789/MiddleOfTheValue+End01234"
	forms := Join(Of(value, placeholder), Of(value[:12], ""), Of(long, ""))
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SampledFrom([]string{
			value, value[:5], value[:12], url.QueryEscape(value), long[:30], long[10:], "k", "text", " ", "%", `\`, "&",
			strings.Repeat("-", minReach),
		})
		text := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
		var stream Stream
		var got []byte
		for rest := text; rest != ""; {
			size := min(rapid.IntRange(0, 300).Draw(t, "size"), len(rest))
			got, rest = append(got, stream.Next(forms, []byte(rest[:size]), size == len(rest))...), rest[size:]
		}
		if want := forms.Text(text); string(got) != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestWhatIsHeldBackDoesNotDependOnTheValue(t *testing.T) {
	for piece, want := range map[string]string{
		"a " + value[:9]: "a ", "a " + value[:1]: "a ", "a WRONG": "a ", "a ?": "a ",
		"data: key\n": "data: key\n", `{"key"}`: `{"key"}`,
	} {
		for _, value := range []string{value, "another0value"} {
			if got := new(Stream).Next(Of(value, placeholder), []byte(piece), false); string(got) != want {
				t.Errorf("of %q, got %q at once, want %q", piece, got, want)
			}
		}
	}
	if got := new(Stream).Next(Of(`fake "pass", word`, ""), []byte("a\nfake \"pass\", "), false); string(got) != "a\n" {
		t.Errorf("of a value with delimiters, got %q at once", got)
	}
}

// A guess that lacks a character of each end stays as it is. With a whole end, right and wrong guesses look the same.
func TestAMaskDoesNotConfirmTheNextCharacter(t *testing.T) {
	const token = "ghp_Fake0123456!MiddleOf#heValueEnd01234"
	const head, tail = 16, 8
	forms := Of(token, "ghp_"+strings.Repeat("p", 36))
	for known := range len(token) - 1 {
		seen := [2]map[string]bool{{}, {}}
		for _, next := range "abcdefghijklmnopqrstuvwxyzEFMOV0123456789_!#$" {
			for side, guess := range []string{token[:known] + string(next), string(next) + token[len(token)-known:]} {
				seen[side][strings.Replace(forms.Text(guess), guess, "as it is", 1)] = true
			}
		}
		if len(seen[0]) > 1 && known != head-1 || len(seen[1]) > 1 && known != tail-1 {
			t.Errorf("with %d characters known, the guesses became %v", known, seen)
		}
	}
}

func BenchmarkStream(b *testing.B) {
	for name, item := range map[string]string{
		"plain":   `{"id":48213,"title":"The lamp flickers"},`,
		"escaped": `if err != nil {\n\treturn fmt.Errorf(\"the lamp %s flickers: %w\", name, err)\n}\n`,
	} {
		b.Run(name, func(b *testing.B) {
			forms, piece := Of(value, placeholder), []byte(strings.Repeat(item, 32<<10/len(item)))
			b.SetBytes(int64(len(piece)))
			var stream Stream
			for b.Loop() {
				stream.Next(forms, piece, false)
			}
		})
	}
}

func TestACutValueKeepsItsCoreHidden(t *testing.T) {
	const head, middle, tail = "ghp_Fake01234567", "MiddleOfTheValue", "End01234"
	const token = head + middle + tail
	forms := Of(token, "")
	for cut := range len(token) {
		if got := forms.Text(`"` + token[:cut] + `..."`); strings.Contains(got, "M") || !strings.HasSuffix(got, `..."`) {
			t.Errorf("the first %d letters became %s", cut, got)
		}
		if got := forms.Text("..." + token[cut:]); strings.Contains(got, "e"+tail) || strings.Contains(got, "Of") {
			t.Errorf("all but the first %d letters became %s", cut, got)
		}
	}
	login := base64.StdEncoding.EncodeToString([]byte("me:" + token))
	if got, _ := base64.StdEncoding.DecodeString(forms.Text(login[:52])); strings.Contains(string(got), "Of") {
		t.Errorf("a cut login became %q", got)
	}
	for _, guess := range [][2]string{{head + "M", head + "N"}, {"e" + tail, "q" + tail}} {
		if right, wrong := forms.Text(guess[0]), forms.Text(guess[1]); right != wrong {
			t.Errorf("a right guess became %q, and a wrong one %q", right, wrong)
		}
	}
	const withWordyPrefix = "sk_live_Fake0123MiddleOfTheValue"
	if got := Of(withWordyPrefix, "sk_live_p").Text(withWordyPrefix[:31]); strings.Contains(got, "Middle") {
		t.Errorf("a cut value with a long prefix became %q", got)
	}
	const name = "my-company-production"
	if got := Of(name+"-0123456789", "").Text(name); got != name {
		t.Errorf("the words that a value starts with became %q", got)
	}
}

// The search does extra work only where its filter matches, and a server could time that.
func TestAFewCharactersCauseNoExtraWork(t *testing.T) {
	const token = "Fake0123456789abMiddleOfTheValueEnd01234"
	forms := Of(token, "")
	for start := range len(token) - 5 {
		for _, guess := range spellings(token[start : start+5]) {
			if end := forms.filter.nextEnd([]byte("...."+guess), 0); end >= 0 {
				t.Errorf("the filter matches %q, which spells %q", guess, token[start:start+5])
			}
		}
	}
}
