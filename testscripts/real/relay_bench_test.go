//go:build real && linux

package real

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/scratch"
)

const (
	handshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}` + "\n"
	toolCall = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"sample","arguments":{}}}` + "\n"
	welcome  = `{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{},"serverInfo":{"name":"bench","version":"1"}}}` + "\n"

	// repeater is a server that answers the first line with the file "welcome", and every later line with the file
	// "reply".
	repeater = `
const [welcome, reply] = ["welcome", "reply"].map((name) => fs.readFileSync(name));
let lines = 0;
readline.createInterface({ input: process.stdin }).on("line", () => process.stdout.write(lines++ ? reply : welcome));`
)

// sampleText returns size bytes of real prose and code, taken from the source of Go's parser and type checker.
func sampleText(b *testing.B, size int) []byte {
	root, _ := exec.Command("go", "env", "GOROOT").Output()
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src/go/*/*.go"))
	var text []byte
	for _, file := range files {
		source, _ := os.ReadFile(file)
		text = append(text, source...)
	}
	if len(text) < size {
		b.Fatal("Go's source is not installed")
	}
	return text[:size]
}

// sampleReply returns a tool result that holds a sample text.
func sampleReply(b *testing.B, size int) []byte {
	var reply bytes.Buffer
	encoder := json.NewEncoder(&reply)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(string(sampleText(b, size))); err != nil {
		b.Fatal(err)
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":%s}]}}`+"\n",
		bytes.TrimSpace(reply.Bytes()))
}

// medianOf returns a function that times a number of consecutive calls and returns the median, so that warming up
// does not count.
func medianOf(calls int, call func()) func() time.Duration {
	return func() time.Duration {
		times := make([]time.Duration, calls)
		for i := range times {
			begun := time.Now()
			call()
			times[i] = time.Since(begun)
		}
		slices.Sort(times)
		return times[calls/2]
	}
}

// startServer starts a server, and returns a function that makes one call and checks that the reply arrives
// unchanged.
func startServer(b *testing.B, command *exec.Cmd, reply []byte) func() {
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = stdin.Close(), command.Wait() })
	replies := bufio.NewReaderSize(stdout, 2<<20)
	exchange := func(request string, want []byte) {
		_, _ = io.WriteString(stdin, request) // A failure shows in the reply.
		if got, err := replies.ReadSlice('\n'); !bytes.Equal(got, want) {
			b.Fatalf("%s: %v, with the reply %.300q", command, err, got)
		}
	}
	exchange(handshake, []byte(welcome))
	return func() { exchange(toolCall, reply) }
}

func repeaters(b *testing.B, reply []byte) (guarded, direct func() *exec.Cmd) {
	m := scratch.New(b, bin)
	m.Write("project/welcome", welcome)
	m.Write("project/reply", string(reply))
	return func() *exec.Cmd { return m.Command("mcpm", "guard", "run", "--", "node", "-e", repeater) },
		func() *exec.Cmd { return m.Command("node", "-e", repeater) }
}

func BenchmarkGuardRoundTrip(b *testing.B) {
	for _, c := range []struct{ size, calls int }{{200, 200}, {1 << 20, 5}} {
		b.Run(fmt.Sprint(c.size), func(b *testing.B) {
			reply := sampleReply(b, c.size)
			guarded, direct := repeaters(b, reply)
			sideBySide(b, "direct", medianOf(c.calls, startServer(b, guarded(), reply)),
				medianOf(c.calls, startServer(b, direct(), reply)))
		})
	}
}

func timeToInitialize(b *testing.B, command func() *exec.Cmd) func() time.Duration {
	return func() time.Duration {
		server := command()
		stdin, _ := server.StdinPipe()
		stdout, _ := server.StdoutPipe()
		begun := time.Now()
		if err := server.Start(); err != nil {
			b.Fatal(err)
		}
		defer func() { _, _ = stdin.Close(), server.Wait() }()
		_, _ = io.WriteString(stdin, handshake) // A failure shows in the reply.
		if reply, err := bufio.NewReader(stdout).ReadString('\n'); !strings.Contains(reply, `"serverInfo"`) {
			b.Fatalf("%s: %v, with the reply %q", server, err, reply)
		}
		return time.Since(begun)
	}
}

func BenchmarkGuardStart(b *testing.B) {
	guarded, direct := repeaters(b, nil)
	sideBySide(b, "direct", timeToInitialize(b, guarded), timeToInitialize(b, direct))
}

// The baseline is the same POST on a connection that is kept open.
func BenchmarkBridgeRoundTrip(b *testing.B) {
	reply := sampleReply(b, 200)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch body, _ := io.ReadAll(r.Body); strings.TrimSpace(string(body)) + "\n" {
		case handshake:
			fmt.Fprint(w, welcome)
		case toolCall:
			_, _ = w.Write(reply)
		default:
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
	}))
	defer server.Close()
	m := scratch.New(b, bin)
	applyStack(m, fmt.Sprintf("\nguard \"default\" {}\nserver \"remote\" { url = %q }\n", server.URL))
	callBridge := startServer(b, m.Command("mcpm", "run", "demo/remote"), reply)
	sideBySide(b, "http", medianOf(200, callBridge), medianOf(200, func() {
		response, err := http.Post(server.URL, "application/json", strings.NewReader(toolCall))
		if err != nil {
			b.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}))
}

// Both times include the two shells and the nsenter that enter the network namespace.
func BenchmarkBridgeStart(b *testing.B) {
	const url = "http://127.0.0.1:3001/mcp"
	buildSDKProgram(b, "everything-server")
	m := newIsolatedMachine(b)
	m.serve(3001, "everything-server -http=127.0.0.1:3001 -stateless=false")
	m.apply(url, "")
	script := func(script string) func() *exec.Cmd { return func() *exec.Cmd { return m.command(script) } }
	sideBySide(b, "mcp-remote", timeToInitialize(b, script("exec mcpm run demo/remote")),
		timeToInitialize(b, script("exec mcp-remote "+url)))
}
