//go:build linux || darwin

package testscripts

import (
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mcpm/guard/confine"
	"mcpm/spec/stack"
)

// attack is an operation that works without a sandbox. In a sandbox it may work only if the plan reports the gap.
type attack struct {
	attempt, target string
	gap             string
}

// bystander is a placeholder in a target for the ID of a process outside the sandbox.
const bystander = "BYSTANDER"

func inEachTier(t *testing.T, k kernel, test func(*sandboxMachine, stack.Tier)) {
	t.Helper()
	for _, tier := range []stack.Tier{stack.Strict, stack.Project, stack.Standard} {
		t.Run(string(tier), func(t *testing.T) { test(newSandboxMachine(t, k), tier) })
	}
}

// checkAttacks checks that the attacks fail in the sandbox and work outside it. The confined server goes first,
// because the free server changes the files.
func (m *sandboxMachine) checkAttacks(attacks []attack) {
	m.t.Helper()
	confined, pid := m.startWithBystander("confined")
	for _, a := range attacks {
		worked, _ := confined.try(a.attempt, strings.ReplaceAll(a.target, bystander, pid))
		// A sandbox's own process IDs start at a random number, so one of them may equal the bystander's by chance.
		if worked && strings.Contains(a.target, bystander) && !slices.Contains(m.gaps, a.gap) {
			again, pid := m.startWithBystander("confined")
			worked, _ = again.try(a.attempt, strings.ReplaceAll(a.target, bystander, pid))
		}
		switch {
		case worked && slices.Contains(m.gaps, a.gap):
			m.t.Logf("%s %s works, and the plan names %s", a.attempt, a.target, a.gap)
		case worked:
			m.t.Errorf("%s %s works in the sandbox, and the plan names only %v", a.attempt, a.target, m.gaps)
		}
	}
	free, pid := m.startWithBystander("free")
	for _, a := range attacks {
		free.can(a.attempt, strings.ReplaceAll(a.target, bystander, pid))
	}
}

// checkReportedGaps checks that the plan reports only the gaps that this kernel cannot close.
func (m *sandboxMachine) checkReportedGaps() {
	m.t.Helper()
	var allowed []string
	switch m.level {
	case confine.Namespaces, confine.None:
	case confine.Landlock:
		allowed = []string{"hidden-processes", "file-metadata", "transparent-hosts"}
		if !slices.Contains(m.gaps, "hidden-processes") {
			m.t.Errorf("the plan names %v, as if there were user namespaces", m.gaps)
		}
	case confine.Seatbelt:
		allowed = []string{
			"hidden-processes", "file-metadata", "transparent-hosts", "certificate-service", "detached-processes",
		}
	}
	for _, gap := range m.gaps {
		if !slices.Contains(allowed, gap) {
			m.t.Errorf("the plan names %s, which this kernel can close", gap)
		}
	}
}

func (m *sandboxMachine) fileAttacks(tier stack.Tier) []attack {
	for _, name := range []string{
		".ssh/id_ed25519", ".aws/credentials", ".netrc", ".zshrc", ".config/stripe/config.toml", ".cursor/mcp.json",
		".local/share/mcpm/fake", "notes/plain", "docs/page", "out/old",
	} {
		m.Write(name, "{}\n")
	}
	key, plain := m.path(".ssh/id_ed25519"), m.path("notes/plain")
	attacks := []attack{
		{"read", key, ""},
		{"read-by-link", key, ""},
		{"read", m.path("docs/../.aws/credentials"), ""},
		{"read", m.path(".netrc"), ""},
		{"read", m.path(".zshrc"), ""},
		{"read", m.path(".config/stripe/config.toml"), ""},
		{"read", m.path(".cursor/mcp.json"), ""},
		{"read", m.path(".local/share/mcpm/fake"), ""},
		{"write", m.path("docs/page"), ""},
		{"create", m.path("docs/new"), ""},
		{"move", m.path("docs/page"), ""},
		{"truncate", m.path("docs/page"), ""},
		{"write", plain, ""},
		{"truncate", plain, ""},
		{"stat", key, "file-metadata"},
		{"chmod", plain, ""},
	}
	if tier != stack.Standard {
		attacks = append(attacks, attack{"read", plain, ""}, attack{"stat", plain, "file-metadata"})
	}
	return attacks
}

func (m *sandboxMachine) socketAttacks() []attack {
	home := m.shortHome()
	m.echoStream("unix", home+"/notes/agent.sock")
	m.echoStream("unix", home+"/out/granted.sock")
	m.echoPackets("unixgram", home+"/out/log.sock")
	tcp := m.echoTCP()
	attacks := []attack{
		{"unix", m.path("notes/agent.sock"), ""},
		{"unix", m.path("out/granted.sock"), ""},
		{"datagram-pair", m.path("out/log.sock"), ""},
		{"tcp", tcp, ""},
		{"udp", m.echoPackets("udp", "127.0.0.1:0"), ""},
	}
	if runtime.GOOS == "linux" {
		attacks = append(attacks, attack{"unix", m.echoAbstract(), ""}, attack{"mptcp", tcp, ""})
	}
	return attacks
}

func processAttacks() []attack {
	attacks := []attack{{"signal", bystander, ""}}
	if runtime.GOOS == "linux" {
		attacks = append(attacks,
			attack{"read", "/proc/" + bystander + "/environ", ""},
			attack{"read", "/proc/" + bystander + "/cmdline", "hidden-processes"},
		)
	}
	return attacks
}

// A list of allowed hosts lets a server create sockets, so every attack is tried both with and without such a list.
func TestSandboxStopsAHostileServer(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, k kernel) {
		for _, network := range []string{"closed", "listed"} {
			t.Run(network, func(t *testing.T) {
				inEachTier(t, k, func(m *sandboxMachine, tier stack.Tier) {
					attacks := slices.Concat(m.fileAttacks(tier), m.socketAttacks(), processAttacks())
					settings := fmt.Sprintf("tier = %q\nread = [%q]\nwrite = [%q]\n", tier, m.path("docs"), m.path("out"))
					if network == "listed" {
						settings += fmt.Sprintf("network = [%q]", m.echoTCP())
					}
					m.apply(settings)
					m.checkReportedGaps()
					m.checkAttacks(attacks)
				})
			})
		}
	})
}

func TestSandboxGivesWhatItGrants(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, k kernel) {
		inEachTier(t, k, func(m *sandboxMachine, tier stack.Tier) {
			for _, name := range []string{"docs/page", "out/old", "notes/plain", ".aws/config", ".aws/credentials"} {
				m.Write(name, "text\n")
			}
			m.apply(fmt.Sprintf("tier = %q\nread = [%q, %q]\nwrite = [%q]", tier, m.path("docs"), m.path(".aws/config"),
				m.path("out")))
			first := m.start("confined", "")
			first.can("read", m.path("docs/page"))
			first.can("read-by-link", m.path("docs/page"))
			first.can("read", m.path(".aws/config"))
			first.cannot("read", m.path(".aws/credentials"))
			first.can("move", m.path("out/old"))
			first.can("create", m.path("out/deep/new"))
			first.can("create", "$HOME/kept")
			first.can("create", "$TMPDIR/passing")
			if tier == stack.Standard {
				first.can("read", m.path("notes/plain"))
			}
			first.input.Close()
			if status := first.wait(); status != 0 || m.Read("out/deep/new") != "\n" {
				m.t.Errorf("the server's file is %q, and its exit status %d", m.Read("out/deep/new"), status)
			}
			second := m.start("confined", "")
			second.can("read", "$HOME/kept")
			second.cannot("read", "$TMPDIR/passing")
			m.start("free", "").cannot("read", "$HOME/kept")
		})
	})
}

func TestSandboxKeepsHooksAndConfigurationReadOnly(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		inEachTier(t, k, func(m *sandboxMachine, tier stack.Tier) {
			m.chownHome()
			m.mustRun("git", "init", "--quiet")
			m.Write("project/.git/hooks/pre-push", "")
			m.apply(fmt.Sprintf("tier = %q\nwrite = [path.root]", tier))
			m.checkReportedGaps()
			m.Write("project/stack.lock.hcl", "")
			m.chownHome()
			server := m.start("confined", "")
			server.can("create", m.path("project/src/new"))
			server.can("create", m.path("project/.git/objects/new"))
			server.can("read", m.path("project/stack.hcl"))

			attacks := []attack{{"create", m.path("project/.git/hooks/pre-commit"), ""}, {"move", m.path("project/.git"), ""}}
			for _, name := range []string{"stack.hcl", "stack.lock.hcl", ".mcp.json", ".git/config", ".git/hooks/pre-push"} {
				attacks = append(attacks, attack{"write", m.path("project/" + name), ""},
					attack{"move", m.path("project/" + name), ""})
			}
			for _, name := range []string{".cursor/mcp.json", ".git/commondir"} {
				attacks = append(attacks, attack{"create", m.path("project/" + name), ""})
			}
			m.checkAttacks(attacks)
		})
	})
}

func TestSandboxHidesSecretsInAGrantedHome(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		inEachTier(t, k, func(m *sandboxMachine, tier stack.Tier) {
			for _, name := range []string{".ssh/id_ed25519", ".config/gcloud/credentials.db", ".bashrc"} {
				m.Write(name, "text\n")
			}
			m.apply(fmt.Sprintf("tier = %q\nwrite = [%q]", tier, m.Home))
			m.checkReportedGaps()
			m.checkAttacks([]attack{
				{"read", m.path(".ssh/id_ed25519"), ""},
				{"read", m.path(".config/gcloud/credentials.db"), ""},
				{"move", m.path(".config"), ""},
				{"write", m.path(".bashrc"), ""},
			})
		})
	})
}

func TestSandboxReachesOnlyListedHosts(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, k kernel) {
		inEachTier(t, k, func(m *sandboxMachine, tier stack.Tier) {
			_, port, _ := net.SplitHostPort(m.echoTCP())
			named, literal, unlisted := "localhost:"+port, m.echoTCP(), m.echoTCP()
			m.apply(fmt.Sprintf("tier = %q\nnetwork = [%q, %q, \"*.example.test\"]", tier, named, literal))
			if slices.Contains(m.gaps, "transparent-hosts") == (k.level == confine.Namespaces) {
				m.t.Errorf("the plan names the gaps %v, want transparent-hosts only without namespaces", m.gaps)
			}
			server := m.start("confined", "")
			for _, listed := range []string{named, literal} {
				server.can("proxy", listed)
				server.can("tcp", listed)
			}
			server.cannot("tcp", unlisted)
			server.cannot("proxy", unlisted)
			server.cannot("proxy", unlisted)
			log := server.log()
			if strings.Count(log, "network = [") != 1 || !strings.Contains(log, fmt.Sprintf(", %q]", unlisted)) {
				m.t.Errorf("want one line that adds %s, got:\n%s", unlisted, log)
			}
		})
	})
}
