package remoteserver

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type arguments struct {
	Text         string
	Milliseconds int
}

// resetSessions replaces the MCP server with a new one that has no sessions.
//
// Each tool returns its argument "text". The tools "echo" and "admin" return at once, "wait" returns after some
// milliseconds, and "ask" returns once the client has answered a ping. The tool "route" also expects the text in
// the header Mcp-Param-Text.
func (s *Server) resetSessions() {
	server := mcp.NewServer(&mcp.Implementation{Name: "hosted", Version: "1.0.0"}, nil)
	s.mcp = server
	s.addEcho()
	s.addTool("admin", "Returns the text to those who may.", `{"text":{"type":"string"}}`)
	s.addTool("ask", "Pings the client.", `{"text":{"type":"string"}}`)
	s.addTool("route", "Takes its text in a header too.", `{"text":{"type":"string","x-mcp-header":"Text"}}`)
	s.addTool("wait", "Returns the text later.", `{"text":{"type":"string"},"milliseconds":{"type":"integer"}}`)
	get := func(*http.Request) *mcp.Server { return server }
	if s.options.Transport == Legacy {
		s.handler = mcp.NewSSEHandler(get, nil)
		return
	}
	s.handler = mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{
		Stateless: s.options.Transport == Stateless, JSONResponse: s.options.JSON,
	})
}

func (s *Server) addEcho() { s.addTool("echo", s.description, `{"text":{"type":"string"}}`) }

func (s *Server) addTool(name, description, properties string) {
	schema := json.RawMessage(`{"type":"object","properties":` + properties + `}`)
	s.mcp.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: schema}, s.run)
}

func (s *Server) run(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.locked(func() { s.runs++ })
	if s.has(Drop) {
		s.server.CloseClientConnections()
	}
	var given arguments
	_ = json.Unmarshal(request.Params.Arguments, &given)
	if request.Params.Name == "ask" {
		if err := request.Session.Ping(ctx, nil); err != nil {
			return nil, err
		}
	}
	select {
	case <-time.After(time.Duration(given.Milliseconds) * time.Millisecond):
	case <-ctx.Done():
	case <-s.closed:
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: given.Text}}}, nil
}
