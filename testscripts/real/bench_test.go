//go:build real

package real

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/scratch"
)

// sideBySide times mcpm and a baseline alternately, and reports both medians and their ratio.
func sideBySide(b *testing.B, peerName string, mcpm, peer func() time.Duration) {
	mcpm()
	peer()
	var ours, theirs []time.Duration
	for b.Loop() {
		ours, theirs = append(ours, mcpm()), append(theirs, peer())
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "mcpm-ms")
	b.ReportMetric(median(theirs), peerName+"-ms")
	b.ReportMetric(median(ours)/median(theirs), "mcpm/"+peerName)
}

// withoutExtraCAs removes NODE_EXTRA_CA_CERTS, which makes Node start several times more slowly and would bias
// the comparison in mcpm's favour.
func withoutExtraCAs(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		return strings.HasPrefix(variable, "NODE_EXTRA_CA_CERTS=")
	})
}

func timeToExit(b *testing.B, m *scratch.Machine, program string, args ...string) func() time.Duration {
	return func() time.Duration {
		begun := time.Now()
		if output, status := m.Run(m.Command(program, args...)); status != 0 {
			b.Fatal(output)
		}
		return time.Since(begun)
	}
}

const fiveClients = `stack "demo" {}
client "claude-code" {}
client "codex" {}
client "cursor" {}
client "opencode" {}
client "vscode" {}
`

// Each server is a separately locked copy of the real filesystem server.
func BenchmarkPlanWithNothingToDo(b *testing.B) {
	for _, servers := range []int{50, 500} {
		b.Run(fmt.Sprint(servers), func(b *testing.B) {
			stack := fiveClients
			for i := range servers {
				stack += strings.Replace(filesServer, `"files"`, fmt.Sprintf(`"files-%d"`, i), 1)
			}
			m := onlineMachine(b)
			m.Write("project/stack.hcl", stack)
			m.Mcpm("apply", "--auto-approve")
			m.Env = withoutExtraCAs(m.Env)
			sideBySide(b, "node", timeToExit(b, m, "mcpm", "plan", "--detailed-exitcode"),
				timeToExit(b, m, "node", "-e", "0"))
		})
	}
}

// The baseline is Node reading, parsing and rewriting the same file, as Claude Code does.
func BenchmarkApplyToLargeFile(b *testing.B) {
	m := withLargeFile(b)
	apply := timeToExit(b, m, "mcpm", "apply", "--auto-approve")
	rewrite := `fs.writeFileSync("../copy.json",
			JSON.stringify(JSON.parse(fs.readFileSync("../.claude.json")), null, 2), {flush: true})`
	sideBySide(b, "node", func() time.Duration {
		defer m.Mcpm("destroy", "--auto-approve")
		return apply()
	}, timeToExit(b, m, "node", "-e", rewrite))
}

// The baseline is a hook written for Node that does nothing.
func BenchmarkHook(b *testing.B) {
	m := scratch.New(b, bin)
	m.Write("project/stack.hcl", "stack \"demo\" {}\nclient \"claude-code\" { hooks = true }\nguard \"default\" {}\n")
	m.Write("event.json",
		`{"hook_event_name":"PreToolUse","tool_name":"Bash",`+
			`"tool_input":{"command":"git diff $(git merge-base HEAD main)"}}`)
	m.Mcpm("apply", "--auto-approve")
	sideBySide(b, "node", timeToExit(b, m, "sh", "-c", "mcpm hook claude-code <../event.json"),
		timeToExit(b, m, "sh", "-c", "node -e 0 <../event.json"))
}

// The baselines are npx, and Node run directly on the installed package. Nothing has a network, so npx does not
// spend time on its usual request to the registry.
func BenchmarkLaunchToFirstReply(b *testing.B) {
	m := onlineMachine(b)
	m.Write("project/stack.hcl", `stack "demo" {}`+filesServer)
	m.Mcpm("apply", "--auto-approve")
	pinned := filesPackage + "@" + filesVersion
	output, status := m.Run(m.Command("npx", "-y", "--ignore-scripts", "--package", pinned, "--call", "true"))
	if status != 0 {
		b.Fatal(output)
	}
	launch := func(argv ...string) func() time.Duration {
		return func() time.Duration {
			command := exec.Command("unshare", append([]string{"--map-root-user", "--net"}, argv...)...)
			command.Dir, command.Env = m.Project, append(withoutExtraCAs(m.Env), "npm_config_offline=true")
			return timeToFirstReply(b, command)
		}
	}
	entries, _ := filepath.Glob(filepath.Join(m.Home, ".local/share/mcpm/store/*/tree/node_modules", filesPackage,
		"dist/index.js"))
	for name, peer := range map[string][]string{
		"npx": {"npx", "-y", pinned, m.Project}, "node": {"node", entries[0], m.Project},
	} {
		b.Run(name, func(b *testing.B) { sideBySide(b, name, launch("mcpm", "run", "demo/files"), launch(peer...)) })
	}
}

func timeToFirstReply(b *testing.B, command *exec.Cmd) time.Duration {
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	begun := time.Now()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	_, _ = io.WriteString(stdin, initialize) // A failure shows in the reply.
	reply, _ := bufio.NewReader(stdout).ReadString('\n')
	elapsed := time.Since(begun)
	stdin.Close()
	if err := command.Wait(); err != nil || !strings.Contains(reply, `"serverInfo"`) {
		b.Fatalf("%s: %v, with the reply %q", command, err, reply)
	}
	return elapsed
}
