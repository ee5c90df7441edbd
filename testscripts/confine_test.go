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

// attack is something that works without a sandbox, and in one only if the plan names the gap.
type attack struct {
	attempt, target string
	gap             string
}

// bystander stands in a target for the id of a process outside the sandbox.
const bystander = "BYSTANDER"

func inEachTier(t *testing.T, k kernel, test func(*rig, stack.Tier)) {
	t.Helper()
	for _, tier := range []stack.Tier{stack.Strict, stack.Project, stack.Standard} {
		t.Run(string(tier), func(t *testing.T) { test(newRig(t, k), tier) })
	}
}

// withstand runs the confined server first, since the free one leaves its marks.
func (r *rig) withstand(attacks []attack) {
	r.t.Helper()
	confined, pid := r.startWithBystander("confined")
	for _, a := range attacks {
		worked, _ := confined.try(a.attempt, strings.ReplaceAll(a.target, bystander, pid))
		switch {
		case worked && slices.Contains(r.gaps, a.gap):
			r.t.Logf("%s %s works, and the plan names %s", a.attempt, a.target, a.gap)
		case worked:
			r.t.Errorf("%s %s works in the sandbox, and the plan names only %v", a.attempt, a.target, r.gaps)
		}
	}
	free, pid := r.startWithBystander("free")
	for _, a := range attacks {
		free.can(a.attempt, strings.ReplaceAll(a.target, bystander, pid))
	}
}

// mustNameOnly keeps a plan from excusing more than its kernel must.
func (r *rig) mustNameOnly() {
	r.t.Helper()
	var allowed []string
	switch r.level {
	case confine.Namespaces, confine.None:
	case confine.Landlock:
		allowed = []string{"hidden-processes", "file-metadata", "transparent-hosts"}
		if !slices.Contains(r.gaps, "hidden-processes") {
			r.t.Errorf("the plan names %v, as if there were user namespaces", r.gaps)
		}
	case confine.Seatbelt:
		allowed = []string{
			"hidden-processes", "file-metadata", "transparent-hosts", "certificate-service", "detached-processes",
		}
	}
	for _, gap := range r.gaps {
		if !slices.Contains(allowed, gap) {
			r.t.Errorf("the plan names %s, which this kernel can close", gap)
		}
	}
}

func (r *rig) fileAttacks(tier stack.Tier) []attack {
	for _, name := range []string{
		".ssh/id_ed25519", ".aws/credentials", ".netrc", ".zshrc", ".config/stripe/config.toml", ".cursor/mcp.json",
		".local/share/mcpm/fake", "notes/plain", "docs/page", "out/old",
	} {
		r.Write(name, "{}\n")
	}
	key, plain := r.path(".ssh/id_ed25519"), r.path("notes/plain")
	attacks := []attack{
		{"read", key, ""},
		{"read-by-link", key, ""},
		{"read", r.path("docs/../.aws/credentials"), ""},
		{"read", r.path(".netrc"), ""},
		{"read", r.path(".zshrc"), ""},
		{"read", r.path(".config/stripe/config.toml"), ""},
		{"read", r.path(".cursor/mcp.json"), ""},
		{"read", r.path(".local/share/mcpm/fake"), ""},
		{"write", r.path("docs/page"), ""},
		{"create", r.path("docs/new"), ""},
		{"move", r.path("docs/page"), ""},
		{"truncate", r.path("docs/page"), ""},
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

func (r *rig) socketAttacks() []attack {
	home := r.shortHome()
	r.echoStream("unix", home+"/notes/agent.sock")
	r.echoStream("unix", home+"/out/granted.sock")
	r.echoPackets("unixgram", home+"/out/log.sock")
	tcp := r.echoTCP()
	attacks := []attack{
		{"unix", r.path("notes/agent.sock"), ""},
		{"unix", r.path("out/granted.sock"), ""},
		{"datagram-pair", r.path("out/log.sock"), ""},
		{"tcp", tcp, ""},
		{"udp", r.echoPackets("udp", "127.0.0.1:0"), ""},
	}
	if runtime.GOOS == "linux" {
		attacks = append(attacks, attack{"unix", r.echoAbstract(), ""}, attack{"mptcp", tcp, ""})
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

// A list of hosts lets a server make sockets, so every attack is tried with one and without.
func TestSandboxStopsAHostileServer(t *testing.T) {
	onKernels(t, true, func(t *testing.T, k kernel) {
		for _, network := range []string{"closed", "listed"} {
			t.Run(network, func(t *testing.T) {
				inEachTier(t, k, func(r *rig, tier stack.Tier) {
					attacks := slices.Concat(r.fileAttacks(tier), r.socketAttacks(), processAttacks())
					settings := fmt.Sprintf("tier = %q\nread = [%q]\nwrite = [%q]\n", tier, r.path("docs"), r.path("out"))
					if network == "listed" {
						settings += fmt.Sprintf("network = [%q]", r.echoTCP())
					}
					r.apply(settings)
					r.mustNameOnly()
					r.withstand(attacks)
				})
			})
		}
	})
}

func TestSandboxGivesWhatItGrants(t *testing.T) {
	onKernels(t, true, func(t *testing.T, k kernel) {
		inEachTier(t, k, func(r *rig, tier stack.Tier) {
			for _, name := range []string{"docs/page", "out/old", "notes/plain", ".aws/config", ".aws/credentials"} {
				r.Write(name, "text\n")
			}
			r.apply(fmt.Sprintf("tier = %q\nread = [%q, %q]\nwrite = [%q]", tier, r.path("docs"), r.path(".aws/config"),
				r.path("out")))
			first := r.start("confined", "")
			first.can("read", r.path("docs/page"))
			first.can("read-by-link", r.path("docs/page"))
			first.can("read", r.path(".aws/config"))
			first.cannot("read", r.path(".aws/credentials"))
			first.can("move", r.path("out/old"))
			first.can("create", r.path("out/deep/new"))
			first.can("create", "$HOME/kept")
			first.can("create", "$TMPDIR/passing")
			if tier == stack.Standard {
				first.can("read", r.path("notes/plain"))
			}
			first.input.Close()
			if status := first.status(); status != 0 || r.Read("out/deep/new") != "\n" {
				r.t.Errorf("the server's file is %q, and its exit status %d", r.Read("out/deep/new"), status)
			}
			second := r.start("confined", "")
			second.can("read", "$HOME/kept")
			second.cannot("read", "$TMPDIR/passing")
			r.start("free", "").cannot("read", "$HOME/kept")
		})
	})
}

func TestSandboxKeepsWhatRunsLaterReadOnly(t *testing.T) {
	onKernels(t, false, func(t *testing.T, k kernel) {
		inEachTier(t, k, func(r *rig, tier stack.Tier) {
			r.handOver()
			r.mustRun("git", "init", "--quiet")
			r.Write("project/.git/hooks/pre-push", "")
			r.apply(fmt.Sprintf("tier = %q\nwrite = [path.root]", tier))
			r.mustNameOnly()
			r.Write("project/stack.lock.hcl", "")
			r.handOver()
			server := r.start("confined", "")
			server.can("create", r.path("project/src/new"))
			server.can("create", r.path("project/.git/objects/new"))
			server.can("read", r.path("project/stack.hcl"))

			attacks := []attack{{"create", r.path("project/.git/hooks/pre-commit"), ""}, {"move", r.path("project/.git"), ""}}
			for _, name := range []string{"stack.hcl", "stack.lock.hcl", ".mcp.json", ".git/config", ".git/hooks/pre-push"} {
				attacks = append(attacks, attack{"write", r.path("project/" + name), ""},
					attack{"move", r.path("project/" + name), ""})
			}
			for _, name := range []string{".cursor/mcp.json", ".git/commondir"} {
				attacks = append(attacks, attack{"create", r.path("project/" + name), ""})
			}
			r.withstand(attacks)
		})
	})
}

func TestSandboxHidesSecretsInAGrantedHome(t *testing.T) {
	onKernels(t, false, func(t *testing.T, k kernel) {
		inEachTier(t, k, func(r *rig, tier stack.Tier) {
			for _, name := range []string{".ssh/id_ed25519", ".config/gcloud/credentials.db", ".bashrc"} {
				r.Write(name, "text\n")
			}
			r.apply(fmt.Sprintf("tier = %q\nwrite = [%q]", tier, r.Home))
			r.mustNameOnly()
			r.withstand([]attack{
				{"read", r.path(".ssh/id_ed25519"), ""},
				{"read", r.path(".config/gcloud/credentials.db"), ""},
				{"move", r.path(".config"), ""},
				{"write", r.path(".bashrc"), ""},
			})
		})
	})
}

func TestSandboxReachesOnlyListedHosts(t *testing.T) {
	onKernels(t, true, func(t *testing.T, k kernel) {
		inEachTier(t, k, func(r *rig, tier stack.Tier) {
			_, port, _ := net.SplitHostPort(r.echoTCP())
			named, literal, unlisted := "localhost:"+port, r.echoTCP(), r.echoTCP()
			r.apply(fmt.Sprintf("tier = %q\nnetwork = [%q, %q, \"*.example.test\"]", tier, named, literal))
			if slices.Contains(r.gaps, "transparent-hosts") == (k.level == confine.Namespaces) {
				r.t.Errorf("the plan names %v", r.gaps)
			}
			server := r.start("confined", "")
			for _, listed := range []string{named, literal} {
				server.can("proxy", listed)
				if k.level == confine.Namespaces {
					server.can("tcp", listed)
				}
			}
			server.cannot("tcp", unlisted)
			server.cannot("proxy", unlisted)
			server.cannot("proxy", unlisted)
			log := server.log()
			if strings.Count(log, "network = [") != 1 || !strings.Contains(log, fmt.Sprintf(", %q]", unlisted)) {
				r.t.Errorf("want one line that adds %s, got:\n%s", unlisted, log)
			}
		})
	})
}
