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

// An island is a machine whose programs share a network of loopback alone, on which every port is free.
type island struct {
	*scratch.Machine
	t testing.TB
	// keeper is the process that holds the network.
	keeper int
}

func newIsland(t testing.TB) island {
	t.Helper()
	if os.Getenv("MCPM_TEST_PEERS") == "" {
		t.Fatal(`MCPM_TEST_PEERS does not name the peers' folder; run "make test-real"`)
	}
	i := island{Machine: scratch.New(t, bin), t: t}
	keeper := shell(i.Machine,
		`exec unshare --map-root-user --net sh -c 'ip link set lo up && echo ready && exec sleep 3600'`)
	i.start(keeper)
	i.keeper = keeper.Process.Pid
	return i
}

// start returns the first line that a program prints, and kills the program when the test ends.
func (i island) start(command *exec.Cmd) string {
	i.t.Helper()
	output, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		i.t.Fatal(err)
	}
	i.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	lines := bufio.NewScanner(output)
	if !lines.Scan() {
		i.t.Fatalf("%s printed nothing", command)
	}
	return lines.Text()
}

// command returns a script that has the peers and their Node on its PATH.
func (i island) command(script string) *exec.Cmd {
	i.t.Helper()
	browser, err := filepath.Abs("../issuer/browser.cjs")
	if err != nil {
		i.t.Fatal(err)
	}
	command := shell(i.Machine, fmt.Sprintf(`PATH=$NODE_BIN:$NODE_PATH/.bin:$PATH exec nsenter --target %d --user --net --preserve-credentials sh -c "$SCRIPT"`, i.keeper))
	command.Env = append(command.Env, "SCRIPT="+script, "BROWSER="+browser,
		"NODE_BIN="+filepath.Dir(os.Getenv("MCPM_TEST_NODE")), "NODE_PATH="+os.Getenv("MCPM_TEST_PEERS"))
	return command
}

// must returns what a script printed, which has to succeed.
func (i island) must(script string) string {
	i.t.Helper()
	output, status := i.Run(i.command(script))
	if status != 0 {
		i.t.Fatalf("%s: exit status %d\n%s", script, status, output)
	}
	return output
}

// serve runs a program until the test ends, and waits until it listens.
func (i island) serve(port int, program string) {
	i.t.Helper()
	i.start(i.command(fmt.Sprintf(`echo started; PORT=%d exec %s >"$TMPDIR/%[1]d.log" 2>&1`, port, program)))
	i.must(fmt.Sprintf(`for _ in $(seq 600); do ss -Hltn sport = %d | grep -q . && exit; sleep 0.1; done; cat "$TMPDIR/%[1]d.log"; exit 1`, port))
}

// apply puts a guard in front of one server, demo/remote.
func (i island) apply(url, more string) {
	i.t.Helper()
	i.Write("project/stack.hcl", fmt.Sprintf(
		"stack \"demo\" {}\nguard \"default\" {}\nserver \"remote\" {\nurl = %q\n%s\n}\n", url, more))
	i.must("mcpm apply --auto-approve")
}

// install builds one of the Go SDK's conformance programs.
func install(t testing.TB, name string) {
	t.Helper()
	build := exec.Command("go", "build", "-trimpath", "-o", bin,
		"github.com/modelcontextprotocol/go-sdk/conformance/"+name)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// dial connects the Go SDK's client to a command. With no revision, they agree on the newest.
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

// answer returns the first text of a tool's result.
func answer(t *testing.T, session *mcp.ClientSession, tool string, arguments map[string]any) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil || len(result.Content) == 0 {
		t.Fatalf("%s: %v, %+v", tool, err, result)
	}
	text, _ := result.Content[0].(*mcp.TextContent)
	return text.Text
}
