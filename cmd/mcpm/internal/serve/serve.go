// Package serve runs mcpm as an MCP server, so that an agent can inspect a stack and propose a change. The server
// is read-only, because only a person should apply changes.
package serve

import (
	"context"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/plan/audit/search"
	"mcpm/plan/audit/status"
	"mcpm/plan/audit/why"
	"mcpm/plan/workspace"
)

const (
	searchLimit  = 20
	instructions = "mcpm manages this project's MCP servers from stack.hcl. " +
		"To propose a change, edit that file and call plan. A person then runs mcpm apply."
)

// Server answers questions about the stack at or above Dir. It reads the stack again for each call.
type Server struct {
	Host workspace.Host
	Dir  string
}

type searchInput struct {
	Word string `json:"word" jsonschema:"A word, such as github."`
}

type whyInput struct {
	Name string `json:"name" jsonschema:"A server of the stack, or PACKAGE[@VERSION]."`
}

// Run serves stdin and stdout until the client disconnects.
func (s Server) Run(ctx context.Context) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "mcpm", Version: "1"}, &mcp.ServerOptions{
		Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	addTool(s, server, "search", "Finds servers in the MCP registry by a word of their names.", s.search)
	addTool(s, server, "why",
		"Explains a locked server's trust score and findings, or says which servers bring in a package.", s.why)
	addTool(s, server, "plan",
		"Shows what mcpm apply would change on this machine, and what the policy refuses. It changes nothing.", s.plan)
	addTool(s, server, "status",
		"Shows how each server stands in each client, and which tools a guard holds back.", s.status)
	return server.Run(ctx, &mcp.StdioTransport{})
}

// addTool adds a read-only tool whose result is the text that the command of the same name would print.
func addTool[In any](
	s Server, server *mcp.Server, name, description string, run func(context.Context, *view.Printer, In) error,
) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		var text strings.Builder
		out := view.Printer{Out: &text, Home: s.Host.Machine.Home, Now: time.Now()}
		err := run(ctx, &out, in)
		if err != nil {
			out.Error(err.Error())
		}
		return &mcp.CallToolResult{
			Content: []mcp.Content{&mcp.TextContent{Text: text.String()}}, IsError: err != nil,
		}, nil, nil
	})
}

func (s Server) search(ctx context.Context, out *view.Printer, in searchInput) error {
	matches, err := search.Registry(ctx, s.Host, in.Word, searchLimit)
	if err == nil {
		out.Matches(matches)
	}
	return err
}

// workspace finds the stack, and makes the printer show paths relative to the stack's root.
func (s Server) workspace(out *view.Printer) (*workspace.Workspace, error) {
	ws, err := s.Host.Find(s.Dir)
	if err == nil {
		out.Root = ws.Root()
	}
	return ws, err
}

func (s Server) why(ctx context.Context, out *view.Printer, in whyInput) error {
	ws, err := s.workspace(out)
	if err != nil {
		return err
	}
	explanation, err := why.Explain(ctx, ws, nil, in.Name)
	if err != nil {
		return err
	}
	if explanation.Skill != nil {
		hideSkillSummary(explanation.Skill.Object)
	}
	hideTextInFindings(explanation.Findings, "mcpm why")
	out.Explanation(explanation)
	return nil
}

func (s Server) plan(ctx context.Context, out *view.Printer, _ struct{}) error {
	ws, err := s.workspace(out)
	if err != nil {
		return err
	}
	planned, err := plan.New(ctx, ws, plan.Options{})
	if err != nil {
		return err
	}
	for i := range planned.Changes {
		hideTextInChange(&planned.Changes[i])
	}
	hideTextInFindings(planned.Findings, "mcpm plan")
	out.Plan(planned.Report)
	return nil
}

func (s Server) status(ctx context.Context, out *view.Printer, _ struct{}) error {
	ws, err := s.workspace(out)
	if err != nil {
		return err
	}
	table, err := status.Check(ctx, ws, nil)
	if err != nil {
		return err
	}
	for _, row := range table.Rows {
		hideDefinitions(row.Withheld)
	}
	hideTextInFindings(table.Findings, "mcpm status")
	out.Status(table)
	return nil
}
