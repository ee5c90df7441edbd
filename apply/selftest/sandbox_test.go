//go:build unix

package selftest

import (
	"os"
	"testing"

	"mcpm/guard/confine"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

func newScratch(t *testing.T) scratch {
	t.Helper()
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	// A socket's path is too long below t.TempDir on macOS.
	dir, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return scratch{dir, workspace.Host{Executable: executable, Machine: clients.Machine{Getenv: os.Getenv}}}
}

func TestAServerThatIsNotConfinedFailsEveryRefusal(t *testing.T) {
	c := &confined{scratch: newScratch(t)}
	if err := c.makeTargets(); err != nil {
		t.Fatal(err)
	}
	server, err := c.connect(t.Context(), confinedProject, serverArgument)
	if err != nil {
		t.Fatal(err)
	}
	c.inside, c.outside, c.closers = server, server, append(c.closers, server.close)
	defer c.close()
	for _, a := range c.attempts() {
		want := Failed
		if a.allowed {
			want = OK
		}
		if got := newCheck(a.name, a.claim, c.try(t.Context(), a)); got.Outcome != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}

	missing := attempt{input: input{readFile, c.path("missing")}}
	if got := newCheck("", "", c.try(t.Context(), missing)); got.Outcome != Unchecked {
		t.Errorf("got %+v for an attempt that fails outside the sandbox too", got)
	}
}

func TestAServerWithoutAGuardFailsTheGuardsChecks(t *testing.T) {
	s := newScratch(t)
	server, err := s.connect(t.Context(), "", serverArgument)
	if err != nil {
		t.Fatal(err)
	}
	defer server.close()
	g := guarded{scratch: s, session: server, secret: "never-delivered"}
	if g.passesACall(t.Context()) != nil || g.deliversTheSecret(t.Context()) == nil ||
		g.redactsTheSecret(t.Context()) == nil || g.blocksInjection(t.Context()) == nil {
		t.Error("want only the plain call to pass")
	}
}

func TestNoSandboxLeavesEveryCheckUnchecked(t *testing.T) {
	support := confine.Support{Level: confine.None, Why: "there is none"}
	report := Report{Checks: newScratch(t).checkSandbox(t.Context(), support)}
	if len(report.Checks) == 0 || report.Count(Unchecked) != len(report.Checks) {
		t.Errorf("got %+v", report.Checks)
	}
}
