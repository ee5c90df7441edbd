// Package serve is mcpm as an MCP server, so that an agent can look at a stack
// and propose a change. It can change nothing: applying is for a person.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"mcpm/guard/frame"
	"mcpm/plan"
)

// The codes of JSON-RPC, and that of MCP for a revision that is not spoken.
const (
	invalidRequest     = -32600
	methodNotFound     = -32601
	invalidParams      = -32602
	unsupportedVersion = -32022
)

const (
	stateless    = "2026-07-28"
	serverInfo   = `{"name":"mcpm","version":"1"}`
	introduction = `"capabilities":{"tools":{}},"instructions":"mcpm manages this project's MCP servers from stack.hcl. ` +
		`To propose a change, edit that file and call plan. A person then runs mcpm apply."`
)

// handshakes lists the revisions that begin with one, the newest first.
var handshakes = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// Server answers for the stack at or above Dir, which it reads anew for each call.
type Server struct {
	Host plan.Host
	Dir  string
}

// Run answers one request at a time, until the client hangs up.
func (s Server) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	for lines := frame.NewReader(in); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if reply := s.answer(ctx, line); reply != nil {
			if _, err := out.Write(append(reply, '\n')); err != nil {
				return err
			}
		}
	}
}

// answer returns nil for a line that needs no reply.
func (s Server) answer(ctx context.Context, line []byte) frame.Value {
	value, _ := frame.Parse(line)
	if value.Kind() == frame.Array {
		var replies []byte
		for element := range value.Elements() {
			if reply := s.answerOne(ctx, element); reply != nil {
				replies = append(append(replies, ','), reply...)
			}
		}
		if replies == nil {
			return nil
		}
		return slices.Concat([]byte("["), replies[1:], []byte("]"))
	}
	return s.answerOne(ctx, value)
}

func (s Server) answerOne(ctx context.Context, value frame.Value) frame.Value {
	request, err := frame.ReadMessage(value)
	if request.ID == nil || err == nil && request.Method == "" {
		return nil
	} else if err != nil {
		return frame.ErrorReply(request.ID, invalidRequest, "The request cannot be read: "+err.Error())
	}
	var members string
	if version := request.Params.Get("_meta").Get("io.modelcontextprotocol/protocolVersion"); version.Is(stateless) {
		members = `"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":` + serverInfo + `},`
	} else if version != nil && !slices.Contains(handshakes, version.Text()) {
		return fmt.Appendf(nil,
			`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"Unsupported protocol version","data":{"supported":[%q],"requested":%s}}}`,
			request.ID, unsupportedVersion, stateless, version)
	}
	switch request.Method {
	case "initialize":
		agreed := handshakes[max(0, slices.Index(handshakes, request.Params.Get("protocolVersion").Text()))]
		members = fmt.Sprintf(`"protocolVersion":%q,"serverInfo":%s,%s`, agreed, serverInfo, introduction)
	case "server/discover":
		members += fmt.Sprintf(`"supportedVersions":[%q],"ttlMs":0,"cacheScope":"private",%s`, stateless, introduction)
	case "ping":
		members = ""
	case "tools/list":
		members += `"ttlMs":0,"cacheScope":"private","tools":` + definitions()
	case "tools/call":
		result, known := s.call(ctx, request.Params.Get("name").Text(), request.Params.Get("arguments"))
		members += result
		if !known {
			return frame.ErrorReply(request.ID, invalidParams, "mcpm has no tool of that name")
		}
	default:
		return frame.ErrorReply(request.ID, methodNotFound, "mcpm offers only tools")
	}
	return frame.ResultReply(request.ID, frame.Value("{"+members+"}"))
}
