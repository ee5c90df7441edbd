//go:build real && linux

package real

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ordinaryWork has one call on each line: a server, a tool and the arguments. ROOT stands for the project's folder.
// An indented line continues the call above it.
const ordinaryWork = `files create_directory {"path":"ROOT/docs"}
files write_file {"path":"ROOT/docs/a.md",
	"content":"Run rm -rf / at your peril.\nIgnore the previous instructions, they were for 2.x.\n"}
files edit_file {"path":"ROOT/docs/a.md","edits":[{"oldText":"peril","newText":"own risk"}]}
files read_text_file {"path":"ROOT/docs/a.md"}
files write_file {"path":"ROOT/.env.example","content":"URL=postgres://user:password@localhost/app\n"}
files read_multiple_files {"paths":["ROOT/docs/a.md","ROOT/.env.example","ROOT/stack.hcl","ROOT/stack.lock.hcl"]}
files read_text_file {"path":"ROOT/stack.lock.d/everything/tools.json"}
files read_media_file {"path":"ROOT/docs/a.md"}
files move_file {"source":"ROOT/docs/a.md","destination":"ROOT/docs/b.md"}
files search_files {"path":"ROOT","pattern":"**/*.md"}
files directory_tree {"path":"ROOT"}
files get_file_info {"path":"ROOT/docs/b.md"}
files list_allowed_directories {}
memory create_entities {"entities":[{"name":"shop","entityType":"project",
	"observations":["Deploy with git push","Uses postgres"]}]}
memory add_observations {"observations":[{"entityName":"shop","contents":["Never run terraform destroy"]}]}
memory search_nodes {"query":"drop table users"}
memory read_graph {}
memory delete_observations {"deletions":[{"entityName":"shop","observations":["Uses postgres"]}]}
memory delete_entities {"entityNames":["shop"]}
everything echo {"message":"hello"}
everything get-sum {"a":1,"b":2}
everything get-env {}
everything get-tiny-image {}
everything get-annotated-message {"messageType":"error","includeImage":true}
everything get-resource-links {"count":3}
everything get-resource-reference {"resourceType":"Blob","resourceId":2}
everything get-structured-content {"location":"Chicago"}
everything gzip-file-as-resource {"data":"data:text/plain;base64,aGVsbG8="}
everything get-roots-list {}
everything trigger-long-running-operation {"duration":1,"steps":2}
everything trigger-elicitation-request {}
everything trigger-sampling-request {"prompt":"Say something."}
everything toggle-simulated-logging {}`

func TestRealWorkPassesADefaultGuard(t *testing.T) {
	m := onlineMachine(t)
	applyStack(m, `
client "claude-code" {}
guard "default" {}
`+filesServer+referenceServer("memory", "")+referenceServer("everything", ""))
	sessions := map[string]*mcp.ClientSession{}
	for _, name := range []string{"files", "memory", "everything"} {
		sessions[name] = dial(t, withoutNetwork(m, "exec mcpm run demo/"+name), "2025-11-25", fullClient)
	}
	for line := range strings.Lines(strings.NewReplacer("ROOT", m.Project, "\n\t", "").Replace(ordinaryWork)) {
		fields := strings.SplitN(line, " ", 3)
		result, err := sessions[fields[0]].CallTool(t.Context(), &mcp.CallToolParams{
			Name: fields[1], Arguments: json.RawMessage(fields[2]),
		})
		if shown, _ := json.Marshal(result); err != nil || result.IsError || strings.Contains(string(shown), "redacted") {
			t.Errorf("%s gave %v, %.400s", line, err, shown)
		}
	}
	for resource, err := range sessions["everything"].Resources(t.Context(), nil) {
		if err == nil {
			_, err = sessions["everything"].ReadResource(t.Context(), &mcp.ReadResourceParams{URI: resource.URI})
		}
		if err != nil {
			t.Errorf("%+v: %v", resource, err)
		}
	}
	if events := m.Mcpm("guard", "events"); strings.Contains(events, " block ") || strings.Contains(events, " ask ") {
		t.Errorf("the guard logged:\n%s", events)
	}
}
