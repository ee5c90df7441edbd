package govalidator

import "testing"

func TestIsEmail(t *testing.T) {
	for text, want := range map[string]bool{
		"release@example.com": true, "a.b+c@sub.example.org": true,
		"": false, "example.com": false, "a@": false, "Release <release@example.com>": false, "a@example.com, b@example.com": false,
	} {
		if got := IsEmail(text); got != want {
			t.Errorf("IsEmail(%q) = %t", text, got)
		}
	}
}
