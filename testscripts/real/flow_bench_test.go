//go:build real && linux

package real

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"mcpm/testscripts/scratch"
)

// varying is a server whose every result is a new stretch of the file "text", so that the rule always has something to
// add. The tool's first argument is the result's size.
const varying = `
const text = require("fs").readFileSync(__dirname + "/text", "latin1");
const tools = ["read_mail", "send_mail"].map((name) => ({ name, inputSchema: { type: "object" } }));
let offset = 0;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line), size = params?.arguments?.size ?? 0;
  offset = (offset + size + 1) % (text.length - size);
  const result = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} },
      serverInfo: { name: "bench", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: text.substr(offset, size) }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "No." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`

// BenchmarkFlowRoundTrip compares guarded calls with and without the flow rule. The session has read untrusted and
// private text, so that a send is searched in full.
func BenchmarkFlowRoundTrip(b *testing.B) {
	const words = "Thank you for the report. We could not reproduce it on release 5.3, so please attach a log. "
	for _, c := range []struct {
		name, tool            string
		result, sent, samples int
		// pause stands for the model's turn, in which a large result is fingerprinted.
		pause time.Duration
	}{
		{"read-200", "read_mail", 200, 0, 200, 0}, {"read-16K", "read_mail", 16 << 10, 0, 50, 0},
		{"read-16K-paused", "read_mail", 16 << 10, 0, 15, 5 * time.Millisecond}, {"read-1M", "read_mail", 1 << 20, 0, 5, 0},
		{"send-200", "send_mail", 10, 200, 200, 0}, {"send-16K", "send_mail", 10, 16 << 10, 50, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			text := bytes.Repeat([]byte(words), c.sent/len(words)+1)[:c.sent]
			request := fmt.Sprintf(`"name":%q,"arguments":{"size":%d,"to":"a@one.example","text":"%s"}`, c.tool, c.result, text)
			timed := func(action string) func() time.Duration {
				call := medianOf(1, startVarying(b, action, request))
				return func() time.Duration {
					times := make([]time.Duration, c.samples)
					for i := range times {
						time.Sleep(c.pause)
						times[i] = call()
					}
					slices.Sort(times)
					return times[c.samples/2]
				}
			}
			sideBySide(b, "no-rule", timed("ask"), timed("pass"))
		})
	}
}

// startVarying returns a function that makes one call, with the flow rule set to an action.
func startVarying(b *testing.B, action, request string) func() {
	m := scratch.New(b, bin)
	m.Write("project/server.cjs", varying)
	m.Write("project/text", string(sampleText(b, 3<<19)))
	applyStack(m, fmt.Sprintf(`
server "mail" { command = ["node", "${path.root}/server.cjs"] }
guard "default" {
  rule "untrusted-flow" { action = %q }
  rule "repeated-call" { action = "pass" }
}`, action))
	command := m.Command("mcpm", "run", "demo/mail")
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = stdin.Close(), command.Wait() })
	replies := bufio.NewReaderSize(stdout, 4<<20)
	exchange := func(line string) {
		_, _ = io.WriteString(stdin, line) // A failure shows in the reply.
		if reply, err := replies.ReadSlice('\n'); !bytes.Contains(reply[:min(len(reply), 64)], []byte(`"result"`)) {
			b.Fatalf("%v, with the reply %.300q", err, reply)
		}
	}
	call := func(params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{` + params + "}}\n"
	}
	exchange(handshake)
	exchange(call(`"name":"read_mail","arguments":{"size":500000}`))
	line := call(request)
	return func() { exchange(line) }
}
