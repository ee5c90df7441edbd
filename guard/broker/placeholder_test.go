package broker

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

func TestPlaceholderHasTheShapeOfItsValue(t *testing.T) {
	for value, shape := range map[string]string{
		"ghp_" + strings.Repeat("Fake0", 7) + "x":    `ghp_[A-Za-z0-9]{36}`,
		"sk-ant-api03-" + strings.Repeat("Fake0", 5): `sk-ant-api03-[A-Za-z0-9]{25}`,
		"xoxb-1234567890-" + strings.Repeat("f0", 8): `xoxb-\d{10}-[0-9a-f]{16}`,
		"acme_" + strings.Repeat("FAKE0", 4):         `acme_[A-Z0-9]{20}`,
		"abcdefab-1234-4abc-9def-0123456789ab":       `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}`,
		"horse-battery-staple":                       `\w{5}-\w{7}-\w{6}`,
		"p@ss!word":                                  `[A-Za-z0-9]{16}`,
	} {
		got := placeholderFor(value, "seed")
		if !regexp.MustCompile("^"+shape+"$").MatchString(got) || strings.HasPrefix(got, "horse") ||
			strings.HasPrefix(got, "abcdefab") || strings.HasSuffix(got, value[len(value)-4:]) {
			t.Errorf("%q has the placeholder %q, want %s", value, got, shape)
		}
		if got != placeholderFor(value, "seed") || got == placeholderFor(value, "other") {
			t.Errorf("the placeholder of %q does not follow its seed", value)
		}
	}
	if placeholderFor("ghp_OneFakeValue0123456", "") != placeholderFor("ghp_9876543FakeValueTwo", "") {
		t.Error("a placeholder depends on more than the shape of its value")
	}
}

func TestPlaceholderOfAWebTokenCanBeParsed(t *testing.T) {
	encode := base64.RawURLEncoding.EncodeToString
	value := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(`{"role":"private-name"}`)) + ".FakeSignature0123"
	got := placeholderFor(value, "")
	claims, err := base64.RawURLEncoding.DecodeString(strings.Split(got, ".")[1])
	if err != nil || !json.Valid(claims) || strings.Contains(string(claims), "private") || len(got) != len(value) {
		t.Errorf("got %q with the claims %q (%v)", got, claims, err)
	}
}
