package confine

import (
	"strings"
	"testing"

	"mcpm/spec/host"
	"mcpm/spec/stack"
)

func TestGaps(t *testing.T) {
	const always = "hidden-processes file-metadata"
	landlock := Support{Level: Landlock, ABI: 6}
	everything := Sandbox{
		Write: []string{"/h"}, Hidden: []string{"/h/.ssh"}, Protected: []string{"/h/.bashrc"},
		Network: []host.Pattern{{Name: "a.test"}},
	}
	for name, c := range map[string]struct {
		support Support
		sandbox Sandbox
		want    string
	}{
		"namespaces": {Support{Level: Namespaces, ABI: 3}, everything, ""},
		"docker":     {Support{Level: Landlock, ABI: 6, NoUnixSockets: true}, Sandbox{}, "unix-sockets " + always},
		"none":       {Support{Level: None}, Sandbox{}, "no-sandbox"},
		"seatbelt": {
			Support{Level: Seatbelt}, everything, "transparent-hosts certificate-service " + always + " detached-processes",
		},
		"old landlock": {Support{Level: Landlock, ABI: 3}, Sandbox{}, always},
		"landlock":     {landlock, everything, "transparent-hosts " + always},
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

func TestWhichSandboxesNeedTheSupervisor(t *testing.T) {
	old, listenedTo := Support{Level: Namespaces, ABI: 1, NoSupervisor: true}, Support{
		Level: Namespaces, ABI: 6, NoSupervisor: true,
	}
	for name, c := range map[string]struct {
		sandbox            Sandbox
		old, underListener bool
	}{
		"no grant":               {Sandbox{Tier: stack.Project, Hidden: []string{"/h/a"}}, true, true},
		"standard":               {Sandbox{Tier: stack.Standard, Hidden: []string{"/h/a"}}, false, true},
		"protected in a grant":   {Sandbox{Write: []string{"/h"}, Protected: []string{"/h/a"}}, false, false},
		"hidden in a read grant": {Sandbox{Read: []string{"/"}, Hidden: []string{"/h/a"}}, false, false},
		"beside a grant": {
			Sandbox{Write: []string{"/h/a"}, Hidden: []string{"/h/ab"}, Protected: []string{"/h/ab"}}, true, true,
		},
		"granted by its own name": {
			Sandbox{Read: []string{"/h/.aws", "/h/.ssh/config"}, Hidden: []string{"/h/.aws", "/h/.ssh"}}, true, true,
		},
	} {
		if old.CanEnforce(c.sandbox) != c.old || listenedTo.CanEnforce(c.sandbox) != c.underListener ||
			!(Support{Level: Namespaces}).CanEnforce(c.sandbox) {
			t.Errorf("%s: want %t on an old kernel, and %t under a listener", name, c.old, c.underListener)
		}
		if hasGap := len(EngineGaps(c.sandbox)) > 0; hasGap == c.underListener {
			t.Errorf("%s: EngineGaps() is non-empty = %t, want the opposite", name, hasGap)
		}
	}
}
