package provenance

import (
	"bytes"
	"strings"
	"testing"

	"mcpm/testscripts/sigstore"
)

func TestPackIsCanonical(t *testing.T) {
	authority := sigstore.New()
	a, b := signed(authority, "a"), signed(authority, "b")
	packed := must(EncodeBundles([][]byte{a, b}))
	respelled := bytes.Replace(a, []byte(`"sig":`), []byte(`"keyid": "", "sig": `), 1)
	checkedOut := must(DecodeBundles(bytes.ReplaceAll(packed, []byte("\n"), []byte("\r\n"))))
	for _, bundles := range [][][]byte{{b, respelled, a}, checkedOut} {
		if again := must(EncodeBundles(bundles)); !bytes.Equal(again, packed) {
			t.Errorf("got\n%s\nwant\n%s", again, packed)
		}
	}
	if !bytes.HasPrefix(packed, []byte("{\n  \"format_version\": 1,\n  \"bundles\": [\n")) {
		t.Errorf("got\n%s", packed)
	}
	_, err := EncodeBundles([][]byte{[]byte("[]")})
	wantInvalid(t, err, "not a Sigstore bundle")
}

func TestUnpackRefuses(t *testing.T) {
	for cause, content := range map[string]string{
		"Upgrade mcpm":       `{"format_version":2,"bundles":{}}`,
		"not a valid":        `<<<<<<< HEAD`,
		"more than 512":      `{"format_version":1,"bundles":[` + strings.Repeat("{},", maxBundles) + `{}]}`,
		"larger than 32 MiB": strings.Repeat(" ", maxSize+1),
	} {
		if _, err := DecodeBundles([]byte(content)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Unpack error = %v, want %q", err, cause)
		}
	}
}
