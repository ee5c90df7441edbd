//go:build real && linux

package real

import (
	"strings"
	"testing"
)

func TestRealPlansOfNewServersAreShort(t *testing.T) {
	const reference = "@modelcontextprotocol/server-"
	m := onlineMachine(t)
	m.Write("project/stack.hcl", `stack "demo" {}
client "claude-code" {}
client "cursor" {}
client "vscode" {}
guard "default" {}
confine "default" {}
`)
	maxLines := map[int]int{3: 70, 15: 250}
	for i, server := range []string{
		"files npm:" + reference + "filesystem@" + filesVersion + " -- .",
		"github npm:" + reference + "github@2025.4.8",
		"playwright npm:@playwright/mcp@0.0.83",
		"memory npm:" + reference + "memory@" + filesVersion,
		"thinking npm:" + reference + "sequential-thinking@" + filesVersion,
		"everything npm:" + reference + "everything@" + filesVersion,
		"context7 npm:@upstash/context7-mcp@4.1.1",
		"gitlab npm:" + reference + "gitlab@2025.4.25",
		"slack npm:" + reference + "slack@2025.4.25",
		"brave npm:" + reference + "brave-search@0.6.2",
		"maps npm:" + reference + "google-maps@0.6.2",
		"notes npm:" + reference + "filesystem@2025.8.21 -- .",
		"work-github npm:" + reference + "github@2025.4.8",
		"work-gitlab npm:" + reference + "gitlab@2025.4.25",
		"work-browser npm:@playwright/mcp@0.0.83",
	} {
		m.Mcpm(append([]string{"add"}, strings.Fields(server)...)...)
		if limit, isMeasured := maxLines[i+1]; isMeasured {
			plan := m.Mcpm("plan")
			lines := strings.Count(plan, "\n")
			t.Logf("the plan of %d servers has %d lines", i+1, lines)
			if lines > limit {
				t.Errorf("want at most %d lines:\n%s", limit, plan)
			}
		}
	}
}
