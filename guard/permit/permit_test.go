package permit

import "testing"

func TestSourceAllowed(t *testing.T) {
	for _, c := range []struct {
		pattern, origin string
		want            bool
	}{
		{"*", "https://mcp.example.com/a/b", true},
		{"npm:*", "npm:@acme/tools", true},
		{"npm:@acme/*", "npm:@acme/tools", true},
		{"npm:@acme/*", "npm:@acme-evil/tools", false},
		{"npm:tools", "npm:tools-evil", false},
		{"pypi:tools[all]", "pypi:tools[all]", true},
		{"oci:images.example/acme/*", "oci:images.example/acme/a/b", true},
		{"https://*.example.com/*", "https://mcp.example.com/a/b", true},
		{"https://*.example.com/*", "https://evil.test/x.example.com/", false},
		{"command:/opt/acme/*", "command:/opt/acme/../../bin/sh", false},
	} {
		if got := sourceAllowed([]string{c.pattern}, c.origin); got != c.want {
			t.Errorf("%s allows %s: %t, want %t", c.pattern, c.origin, got, c.want)
		}
	}
}
