//go:build real && linux

package real

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/testscripts/scratch"
)

// isolatedMachine is a machine whose programs share a private network namespace, which has only loopback and no
// ports in use.
type isolatedMachine struct {
	*scratch.Machine
	t testing.TB
	// namespacePID is the ID of the process that keeps the network namespace alive.
	namespacePID int
}

func newIsolatedMachine(t testing.TB) isolatedMachine {
	t.Helper()
	if os.Getenv("MCPM_TEST_PEERS") == "" {
		t.Fatal(`MCPM_TEST_PEERS does not name the peers' folder; run "make test-real"`)
	}
	m := isolatedMachine{Machine: scratch.New(t, bin), t: t}
	holder := shell(m.Machine,
		`exec unshare --map-root-user --net sh -c 'ip link set lo up && echo ready && exec sleep 3600'`)
	m.start(holder)
	m.namespacePID = holder.Process.Pid
	return m
}

// start starts a program and returns the first line that it prints. The program is killed when the test ends.
func (m isolatedMachine) start(command *exec.Cmd) string {
	m.t.Helper()
	output, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	lines := bufio.NewScanner(output)
	if !lines.Scan() {
		m.t.Fatalf("%s printed nothing", command)
	}
	return lines.Text()
}

// command returns a command that runs a script in the namespace. The third-party programs of peers.json and their
// Node are on its PATH.
func (m isolatedMachine) command(script string) *exec.Cmd {
	m.t.Helper()
	browser, err := filepath.Abs("../issuer/browser.cjs")
	if err != nil {
		m.t.Fatal(err)
	}
	command := shell(m.Machine, fmt.Sprintf(`PATH=$NODE_BIN:$NODE_PATH/.bin:$PATH \
			exec nsenter --target %d --user --net --preserve-credentials sh -c "$SCRIPT"`, m.namespacePID))
	command.Env = append(command.Env, "SCRIPT="+script, "BROWSER="+browser,
		"NODE_BIN="+filepath.Dir(os.Getenv("MCPM_TEST_NODE")), "NODE_PATH="+os.Getenv("MCPM_TEST_PEERS"))
	return command
}

// mustRun runs a script that has to succeed, and returns its output.
func (m isolatedMachine) mustRun(script string) string {
	m.t.Helper()
	output, status := m.Run(m.command(script))
	if status != 0 {
		m.t.Fatalf("%s: exit status %d\n%s", script, status, output)
	}
	return output
}

// serve runs a program until the test ends, and waits until it listens.
func (m isolatedMachine) serve(port int, program string) {
	m.t.Helper()
	m.start(m.command(fmt.Sprintf(`echo started; PORT=%d exec %s >"$TMPDIR/%[1]d.log" 2>&1`, port, program)))
	m.mustRun(fmt.Sprintf(`for _ in $(seq 600); do ss -Hltn sport = %d | grep -q . && exit; sleep 0.1; done
			cat "$TMPDIR/%[1]d.log"; exit 1`, port))
}

// apply applies a stack with one guarded remote server, demo/remote.
func (m isolatedMachine) apply(url, attributes string) {
	m.t.Helper()
	m.Write("project/stack.hcl", fmt.Sprintf(
		"stack \"demo\" {}\nguard \"default\" {}\nserver \"remote\" {\nurl = %q\n%s\n}\n", url, attributes))
	m.mustRun("mcpm apply --auto-approve")
}

// buildSDKProgram builds one of the Go SDK's conformance programs.
func buildSDKProgram(t testing.TB, name string) {
	t.Helper()
	build := exec.Command("go", "build", "-trimpath", "-o", bin,
		"github.com/modelcontextprotocol/go-sdk/conformance/"+name)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// dial connects the Go SDK's client to a command. If revision is empty, the two sides agree on the newest revision.
func dial(t *testing.T, command *exec.Cmd, revision string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: command},
		&mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// callTool calls a tool and returns the first text of its result.
func callTool(t *testing.T, session *mcp.ClientSession, tool string, arguments map[string]any) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil || len(result.Content) == 0 {
		t.Fatalf("%s: %v, %+v", tool, err, result)
	}
	text, _ := result.Content[0].(*mcp.TextContent)
	return text.Text
}
