package registry

import "testing"

func TestIsPublishersRelease(t *testing.T) {
	const file = "/releases/download/v1/mail.mcpb"
	for _, test := range []struct {
		entry, address string
		want           bool
	}{
		{"io.github.acme/mail", "https://github.com/acme/mail" + file, true},
		{"io.github.Acme/mail", "https://github.com/ACME/tools" + file, true},
		{"io.github.acme/mail", "https://github.com/acme-labs/mail" + file, false},
		{"io.github.acme/mail", "https://github.com/acme/../other/mail" + file, false},
		{"io.github.acme/mail", "https://github.com/acme/%2e%2e/other/mail" + file, false},
		{"io.github.acme/mail", "https://github.com.example.com/acme/mail" + file, false},
		// A commit of any fork can be read under the first repository's address.
		{"io.github.acme/mail", "https://github.com/acme/mail/raw/0123abc/mail.mcpb", false},
		{"acme/mail", "https://github.com/acme/mail" + file, false},
	} {
		if got := IsPublishersRelease(test.entry, test.address); got != test.want {
			t.Errorf("%s at %s: got %t, want %t", test.entry, test.address, got, test.want)
		}
	}
}
