//go:build real && linux

package real

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/scratch"
)

// Each side reports the overhead of its sandbox: the time of a confined cat minus the time of an unconfined cat.
func BenchmarkConfinedLaunch(b *testing.B) {
	for _, tier := range []string{"strict", "project", "standard"} {
		b.Run(tier, func(b *testing.B) { confinedLaunch(b, strings.Replace(strict, `"strict"`, `"`+tier+`"`, 1)) })
	}
}

func confinedLaunch(b *testing.B, block string) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		b.Fatal(err)
	}
	m := scratch.New(b, bin)
	applyStack(m, `
server "plain" { command = ["cat"] }
server "confined" { command = ["cat"] }
`+strings.Replace(block, "{", "{\n  servers = [server.confined]", 1))
	m.Write("private/.keep", "")
	notes, stack := filepath.Join(m.Home, "notes"), filepath.Join(m.Project, "stack.hcl")
	wrapped := append([]string{bwrap},
		strings.Fields(`--unshare-all --die-with-parent --new-session --proc /proc --dev /dev --tmpfs /tmp
		--ro-bind /usr /usr --ro-bind /etc /etc --ro-bind /bin /bin --ro-bind /lib /lib --ro-bind-try /lib64 /lib64`)...)
	wrapped = append(wrapped, "--bind", filepath.Join(m.Home, "private"), m.Home,
		"--ro-bind", notes, notes, "--bind", m.Project, m.Project, "--ro-bind", stack, stack, "/bin/cat")

	// Both run as an ordinary user, even if the benchmark does not. For root, mcpm also searches /etc for files to hide.
	asUser := func(argv ...string) func() time.Duration {
		unshare := []string{"/usr/bin/unshare", "--map-user=1000", "--map-group=1000"}
		return timeToExit(b, m, "env", append(unshare, argv...)...)
	}
	added := func(confined, plain func() time.Duration) func() time.Duration {
		return func() time.Duration { return confined() - plain() }
	}
	sideBySide(b, "bwrap",
		added(asUser("mcpm", "run", "demo/confined"), asUser("mcpm", "run", "demo/plain")),
		added(asUser(wrapped...), asUser("/bin/cat")))
}
