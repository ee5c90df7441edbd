//go:build real && linux

package real

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/testscripts/scratch"
)

func TestRealSDKClientUsesServe(t *testing.T) {
	m := scratch.New(t, bin)
	m.Write("project/stack.hcl", "stack \"demo\" {}\nserver \"a\" { command = [\"cat\"] }\n")
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		session := dial(t, withoutNetwork(m, "exec mcpm serve"), revision, &mcp.ClientOptions{})
		if output := callTool(t, session, "plan", nil); !strings.Contains(output, "+ server.a") {
			t.Errorf("in %s the plan is %s", revision, output)
		}
	}
}
