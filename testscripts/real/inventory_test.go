//go:build real && linux

package real

import (
	"regexp"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

func TestRealInventoryOpensNoSocketAndWritesNothing(t *testing.T) {
	m := scratch.New(t, bin)
	m.Write("project/stack.hcl", `stack "demo" {}
client "cursor" {}
secret "token" {}
server "docs" {
  url     = "https://docs.example.com/mcp"
  headers = { Authorization = secret.token }
}
guard "default" {}
confine "default" {}`+filesServer)
	m.Write("project/.cursor/mcp.json", `{"mcpServers": {"wiki": {"url": "http://wiki.example.com/mcp"}}}`)
	m.Write(".claude.json", `{"mcpServers": {"mine": {"command": "npx", "args": ["mine"]}}}`)
	output, status := m.Run(withoutNetwork(m,
		`git init -q && strace -f -o ../trace -e trace=%network,%file mcpm inventory --include-home`))
	trace := m.Read("trace")
	if status != 3 || !strings.Contains(trace, `/.claude.json"`) {
		t.Fatalf("status %d\n%s\n%s", status, output, trace)
	}
	forbidden := regexp.MustCompile(`(?m)^\d+ +(socket|connect|mkdir|rename|unlink|open.*O_(WRONLY|RDWR|CREAT)).*`)
	calls := forbidden.FindAllString(trace, -1)
	if len(calls) > 0 {
		t.Errorf("it made the calls\n%s", strings.Join(calls, "\n"))
	}
}
