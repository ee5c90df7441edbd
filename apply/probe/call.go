package probe

import (
	"context"
	"encoding/json"
	"errors"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay"
)

// Tool is a tool's definition, as the server gave it.
type Tool = json.RawMessage

// ListTools returns the tools that a server gives to a client with no capabilities.
func ListTools(ctx context.Context, server relay.Server) (tools []Tool, err error) {
	tools = []Tool{}
	err = asClient(ctx, server, func(ctx context.Context, c *conversation) error {
		entries, err := c.entries(ctx, "tools")
		for _, entry := range entries {
			tools = append(tools, Tool(entry))
		}
		return err
	})
	return tools, err
}

// CallTool calls a tool, and returns its result. arguments must be a JSON object on one line. There is no time limit.
func CallTool(ctx context.Context, server relay.Server, name string, arguments []byte) (result frame.Value, err error) {
	err = asClient(ctx, server, func(ctx context.Context, c *conversation) (err error) {
		// A client lists the tools first, and some servers rely on that.
		if _, err := c.entries(ctx, "tools"); err != nil {
			return err
		}
		members := `"name":` + string(frame.NewString(name)) + `,"arguments":` + string(arguments) + ","
		result, err = c.call(ctx, mcp.CallTool, members)
		return err
	})
	return result, err
}

// ReplyError is an error reply, with the text that the server or the guard gave.
type ReplyError string

func (e ReplyError) Error() string { return string(e) }

// asClient opens a session and calls talk. The error is a [ReplyError] if a request was refused.
func asClient(ctx context.Context, server relay.Server, talk func(context.Context, *conversation) error) error {
	var refusal error
	err := converse(ctx, server, &watcher{waitsForever: true}, func(ctx context.Context, c *conversation) error {
		_, err := c.openSession(ctx, Handshake, "{}")
		if err == nil {
			err = talk(ctx, c)
		}
		if reply, ok := errors.AsType[*rpcError](err); ok {
			refusal = ReplyError(reply.message)
			return nil
		}
		return err
	})
	return errors.Join(err, refusal)
}
