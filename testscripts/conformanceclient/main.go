// Conformanceclient is the client that the MCP conformance suite tests. It connects the Go SDK's client over stdio
// to a guarded "mcpm run", so mcpm makes every HTTP request. It also plays a user who runs the commands that mcpm's
// errors suggest.
//
// Usage: conformanceclient URL
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// scenarioContext holds the settings that a scenario of the suite passes to its client.
type scenarioContext struct {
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
	var settings scenarioContext
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &settings) // Most scenarios have none.
	u, err := newUser(url, os.Getenv("MCP_CONFORMANCE_SCENARIO"), settings)
	if err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "conformanceclient", Version: "1.0.0"},
		&mcp.ClientOptions{ElicitationHandler: acceptElicitation})
	client.AddSendingMiddleware(u.loginOnDemand)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: u.mcpm("run", "suite/server")}, nil)
	if err != nil {
		return err
	}
	return errors.Join(useEverything(ctx, session, settings.ToolCalls), session.Close())
}

// acceptElicitation accepts every elicitation, and fills in only the field "confirmed", which has no default.
func acceptElicitation(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	answers := map[string]any{}
	schema, _ := request.Params.RequestedSchema.(map[string]any)
	if fields, _ := schema["properties"].(map[string]any); fields["confirmed"] != nil {
		answers["confirmed"] = true
	}
	return &mcp.ElicitResult{Action: "accept", Content: answers}, nil
}

// useEverything calls the server's tools, and reads its resources and prompts. It only logs a failed call, because
// some scenarios offer tools that must fail, and the suite judges the requests that it receives.
func useEverything(ctx context.Context, session *mcp.ClientSession, calls []*mcp.CallToolParams) error {
	listed, err := session.ListTools(ctx, nil)
	if err != nil {
		return err
	}
	if calls == nil {
		calls = callsFor(listed.Tools)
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

// callsFor returns one call for each tool. A parameter named "schema" gets the first tool's input schema.
func callsFor(tools []*mcp.Tool) (calls []*mcp.CallToolParams) {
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
