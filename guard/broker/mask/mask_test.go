package mask

import (
	"encoding/base64"
	"encoding/hex"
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

func TestStreamHidesAllButTheStartHoweverItIsCut(t *testing.T) {
	forms := Join(Of(value, placeholder), Of(value[:12], ""))
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SampledFrom([]string{value, value[:5], value[:12], "k", "text", "\n"})
		text := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
		var stream Stream
		var got []byte
		for rest := text; rest != ""; {
			size := min(rapid.IntRange(0, 30).Draw(t, "size"), len(rest))
			got, rest = append(got, stream.Next(forms, []byte(rest[:size]), size == len(rest))...), rest[size:]
		}
		// Only the first two letters of a value can be passed on before it is recognised.
		ignoreStart := strings.NewReplacer("k", "x", "e", "x")
		if want := forms.Text(text); ignoreStart.Replace(string(got)) != ignoreStart.Replace(want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestWhatIsHeldBackDoesNotConfirmAGuess(t *testing.T) {
	for piece, want := range map[string]string{
		"a " + value[:9]: "a ", "a " + value[:8] + "?": "a ", "a keyWRONG": "a ",
		"data: key\n": "data: key\n", `{"key"}`: `{"key"}`, "no end in sight": "no end in sight",
	} {
		if got := new(Stream).Next(Of(value, placeholder), []byte(piece), false); string(got) != want {
			t.Errorf("of %q, got %q at once, want %q", piece, got, want)
		}
	}
}

func BenchmarkStream(b *testing.B) {
	forms, piece := Of(value, placeholder), []byte(strings.Repeat(`{"id":48213,"title":"The lamp flickers"},`, 800))
	b.SetBytes(int64(len(piece)))
	var stream Stream
	for b.Loop() {
		stream.Next(forms, piece, false)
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
	const name = "my-company-production"
	if got := Of(name+"-0123456789", "").Text(name); got != name {
		t.Errorf("the words that a value starts with became %q", got)
	}
}
