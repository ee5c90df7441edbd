// Candidate is what the conformance suite examines as a client: the Go SDK's
// client on stdio behind a guarded "mcpm run", and a user who runs the commands
// that errors name. All HTTP is mcpm's.
//
// Usage: candidate URL
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// briefing is what a scenario tells its client.
type briefing struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	ToolCalls    []*mcp.CallToolParams
}

func main() {
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	var told briefing
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &told) // Most scenarios have none.
	u, err := newUser(url, os.Getenv("MCP_CONFORMANCE_SCENARIO"), told)
	if err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "candidate", Version: "1.0.0"},
		&mcp.ClientOptions{ElicitationHandler: agree})
	client.AddSendingMiddleware(u.helping)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: u.mcpm("run", "suite/server")}, nil)
	if err != nil {
		return err
	}
	return errors.Join(useEverything(ctx, session, told.ToolCalls), session.Close())
}

// agree answers only what has no default.
func agree(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	answers := map[string]any{}
	schema, _ := request.Params.RequestedSchema.(map[string]any)
	if fields, _ := schema["properties"].(map[string]any); fields["confirmed"] != nil {
		answers["confirmed"] = true
	}
	return &mcp.ElicitResult{Action: "accept", Content: answers}, nil
}

// useEverything only logs a failed call, since scenarios offer tools that must fail. The suite judges by what
// reaches it.
func useEverything(ctx context.Context, session *mcp.ClientSession, calls []*mcp.CallToolParams) error {
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	if calls == nil {
		calls = callsOf(listed.Tools)
	}
	var failures []error
	for _, call := range calls {
		_, err := session.CallTool(ctx, call)
		failures = append(failures, err)
	}
	offered := session.InitializeResult().Capabilities
	if offered != nil && offered.Resources != nil {
		for resource, err := range session.Resources(ctx, nil) {
			if err == nil {
				_, err = session.ReadResource(ctx, &mcp.ReadResourceParams{URI: resource.URI})
			}
			failures = append(failures, err)
		}
	}
	if offered != nil && offered.Prompts != nil {
		for prompt, err := range session.Prompts(ctx, nil) {
			if err == nil {
				_, err = session.GetPrompt(ctx, &mcp.GetPromptParams{Name: prompt.Name})
			}
			failures = append(failures, err)
		}
	}
	log.Print(errors.Join(failures...))
	return nil
}

// callsOf has a call for each tool. A parameter named schema is given the first tool's.
func callsOf(tools []*mcp.Tool) (calls []*mcp.CallToolParams) {
	for _, tool := range tools {
		arguments := map[string]any{}
		schema, _ := tool.InputSchema.(map[string]any)
		parameters, _ := schema["properties"].(map[string]any)
		for name, value := range map[string]any{"a": 19, "b": 23, "region": "north", "schema": tools[0].InputSchema} {
			if parameters[name] != nil {
				arguments[name] = value
			}
		}
		calls = append(calls, &mcp.CallToolParams{Name: tool.Name, Arguments: arguments})
	}
	return calls
}
