package confine

import (
	"strings"
	"testing"

	"mcpm/spec/host"
)

func TestGaps(t *testing.T) {
	const always = "hidden-processes file-metadata"
	landlock := Support{Level: Landlock, ABI: 6}
	everything := Sandbox{Write: []string{"/h"}, Hidden: []string{"/h/.ssh"}, Protected: []string{"/h/.bashrc"}, Network: []host.Pattern{{Name: "a.test"}}}
	for name, c := range map[string]struct {
		support Support
		sandbox Sandbox
		want    string
	}{
		"namespaces":              {Support{Level: Namespaces, ABI: 3}, everything, "absent-paths"},
		"namespaces, read-only":   {Support{Level: Namespaces}, Sandbox{Read: []string{"/h"}, Protected: []string{"/h/a"}}, ""},
		"none":                    {Support{Level: None}, Sandbox{}, "no-sandbox"},
		"seatbelt":                {Support{Level: Seatbelt}, everything, "transparent-hosts certificate-service " + always + " detached-processes"},
		"old landlock":            {Support{Level: Landlock, ABI: 3}, Sandbox{}, always},
		"landlock":                {landlock, everything, "read-only-paths hidden-places transparent-hosts " + always},
		"beside a grant":          {landlock, Sandbox{Write: []string{"/h/a"}, Hidden: []string{"/h/ab"}, Protected: []string{"/h/ab"}}, always},
		"in a read grant":         {landlock, Sandbox{Read: []string{"/"}, Hidden: []string{"/h/a"}, Protected: []string{"/h/b"}}, "hidden-places " + always},
		"granted by its own name": {landlock, Sandbox{Read: []string{"/h/.aws", "/h/.ssh/config"}, Hidden: []string{"/h/.aws", "/h/.ssh"}}, always},
	} {
		var names []string
		for _, gap := range c.support.Gaps(c.sandbox) {
			names = append(names, gap.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
