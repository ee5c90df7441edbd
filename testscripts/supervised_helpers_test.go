//go:build linux || darwin

package testscripts

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpm/testscripts/scratch"
)

// patience is how long a test waits for something that must happen. Only a failing test waits this long.
const patience = time.Minute

// supervisedMachine has one server, demo/notes, which runs testdata/supervised.js.
type supervisedMachine struct {
	*scratch.Machine
	t *testing.T
}

func newSupervisedMachine(t *testing.T) supervisedMachine {
	t.Parallel()
	m := supervisedMachine{scratch.New(t, bin), t}
	server, err := os.ReadFile("testdata/supervised.js")
	if err != nil {
		t.Fatal(err)
	}
	m.Write("project/server.js", string(server))
	m.Write("project/journal", "")
	return m
}

// noGuard stands for the lines of a guard block in a stack that has none.
const noGuard = "none"

// apply applies the stack with the given lines in the server's block and in its guard's, and returns the output.
func (m supervisedMachine) apply(server, guard string) string {
	m.t.Helper()
	stack := "stack \"demo\" {}\n"
	if guard != noGuard {
		stack += fmt.Sprintf("guard \"default\" {\n%s\n}\n", guard)
	}
	if strings.Contains(server, "secret.") {
		stack += "secret \"token\" {}\n"
	}
	if !strings.HasPrefix(server, "url") {
		server = `command = ["node", "${path.root}/server.js"]` + "\n" + server
	}
	m.Write("project/stack.hcl", stack+"server \"notes\" {\n"+server+"\n}\n")
	return m.Mcpm("apply", "--auto-approve")
}

func (m supervisedMachine) setSecret(value string) {
	m.t.Helper()
	command := m.Command("mcpm", "secret", "set", "token")
	command.Stdin = strings.NewReader(value)
	if output, status := m.Run(command); status != 0 {
		m.t.Fatal(output)
	}
}

// journal returns the number that follows each mention of an event, such as "start", in the server's journal.
func (m supervisedMachine) journal(event string) (numbers []int) {
	for line := range strings.Lines(m.Read("project/journal")) {
		if rest, found := strings.CutPrefix(strings.TrimSpace(line), event+" "); found {
			number, _ := strconv.Atoi(rest)
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (m supervisedMachine) wantStarts(want int, when string) {
	m.t.Helper()
	if got := len(m.journal("start")); got != want {
		m.t.Fatalf("%s, the server has been started %d times, want %d", when, got, want)
	}
}

func (m supervisedMachine) awaitNoServer() {
	m.t.Helper()
	m.await("the server's exit", func() bool {
		return !slices.ContainsFunc(m.journal("start"), func(pid int) bool { return syscall.Kill(pid, 0) == nil })
	})
}

func (m supervisedMachine) await(what string, happened func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// savedAnswers returns the text of all the answers that mcpm has saved.
func (m supervisedMachine) savedAnswers() (text string) {
	files, _ := filepath.Glob(filepath.Join(m.Home, ".local/share/mcpm/*/*/answers/notes/*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		text += string(content)
	}
	return text
}

// testClient is a session with "mcpm run" that a test drives line by line.
type testClient struct {
	t        *testing.T
	command  *exec.Cmd
	requests io.WriteCloser
	lines    chan string
	// unclaimed holds the lines that have arrived, but that the test has not expected yet.
	unclaimed []string
	lastID    int
	// revision is the protocol revision of the greeting, or "" for a recent one.
	revision string
	// meta holds the members that each request of a stateless session carries.
	meta string
}

func (m supervisedMachine) connect() *testClient {
	m.t.Helper()
	c := &testClient{t: m.t, command: m.Command("mcpm", "run", "demo/notes"), lines: make(chan string, 1000)}
	c.requests, _ = c.command.StdinPipe()
	replies, _ := c.command.StdoutPipe()
	c.command.Stderr, c.command.WaitDelay = m.t.Output(), time.Second
	if err := c.command.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _, _ = c.command.Process.Kill(), c.command.Wait() })
	go func() {
		defer close(c.lines)
		for lines := bufio.NewScanner(replies); lines.Scan(); {
			c.lines <- lines.Text()
		}
	}()
	return c
}

// open connects a client with the given capabilities, which greets the server and lists its tools.
func (m supervisedMachine) open(capabilities string) *testClient {
	m.t.Helper()
	c := m.connect()
	c.greet(capabilities)
	c.want(c.send("tools/list", ""), `"name":"state"`)
	return c
}

func (c *testClient) greet(capabilities string) {
	c.t.Helper()
	revision := `"protocolVersion":"` + cmp.Or(c.revision, "2025-11-25") + `"`
	c.want(c.send("initialize", revision+`,"capabilities":{`+capabilities+`},`+
		`"clientInfo":{"name":"test","version":"1"}`), revision+`.*"serverInfo"`)
	c.write(`"method":"notifications/initialized"`)
}

func (c *testClient) write(members string) {
	fmt.Fprintf(c.requests, `{"jsonrpc":"2.0",%s}`+"\n", members)
}

// send sends a request with the given members in its parameters, and returns its id.
func (c *testClient) send(method, members string) int {
	c.lastID++
	c.write(fmt.Sprintf(`"id":%d,"method":%q,"params":{%s}`, c.lastID, method, strings.Trim(c.meta+","+members, ",")))
	return c.lastID
}

func (c *testClient) call(tool, arguments string) int {
	return c.send("tools/call", fmt.Sprintf(`"name":%q,"arguments":{%s}`, tool, arguments))
}

// expect waits for a line that matches a pattern, and returns it.
func (c *testClient) expect(pattern string) string {
	c.t.Helper()
	matches, timeout := regexp.MustCompile(pattern).MatchString, time.After(patience)
	for {
		if i := slices.IndexFunc(c.unclaimed, matches); i >= 0 {
			line := c.unclaimed[i]
			c.unclaimed = slices.Delete(c.unclaimed, i, i+1)
			return line
		}
		select {
		case line, open := <-c.lines:
			if !open {
				c.t.Fatalf("mcpm exited without a match for %s in %q", pattern, c.unclaimed)
			}
			c.unclaimed = append(c.unclaimed, line)
		case <-timeout:
			c.t.Fatalf("no match for %s in %q", pattern, c.unclaimed)
		}
	}
}

// want waits for the reply to a request, checks that it matches a pattern, and returns it.
func (c *testClient) want(id int, pattern string) string {
	c.t.Helper()
	reply := c.expect(fmt.Sprintf(`^\{"jsonrpc":"2.0","id":%d,"(result|error)"`, id))
	if !regexp.MustCompile(pattern).MatchString(reply) {
		c.t.Fatalf("got %s\nwant a match for %s", reply, pattern)
	}
	return reply
}

// answer replies to a request from the server.
func (c *testClient) answer(request, result string) {
	var message struct{ ID json.RawMessage }
	err := json.Unmarshal([]byte(request), &message)
	if err != nil {
		c.t.Fatal(err)
	}
	c.write(fmt.Sprintf(`"id":%s,"result":%s`, message.ID, result))
}

// close disconnects, and returns the lines that the test has not expected.
func (c *testClient) close() []string {
	c.requests.Close()
	for line := range c.lines {
		c.unclaimed = append(c.unclaimed, line)
	}
	_ = c.command.Wait() // The exit status is that of the server's last run.
	return c.unclaimed
}

// terminate sends mcpm a signal while its input is still open, and returns its exit status.
func (c *testClient) terminate() int {
	c.t.Helper()
	if err := c.command.Process.Signal(syscall.SIGTERM); err != nil {
		c.t.Fatal(err)
	}
	deadline := time.AfterFunc(patience, func() { _ = c.command.Process.Kill() })
	_ = c.command.Wait()
	if !deadline.Stop() {
		c.t.Fatal("mcpm did not exit at the signal")
	}
	return c.command.ProcessState.ExitCode()
}
