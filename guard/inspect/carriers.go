package inspect

import (
	"bytes"
	"slices"

	"mcpm/guard/frame"
	"mcpm/guard/inspect/phrases"
	"mcpm/guard/mcp"
)

// A carrier is the kind of place in which a string stands. It chooses the rules, and how strict they are.
type carrier int

const (
	content carrier = iota
	definition
	form     // a question for the user
	sampling // a question for the model
	argument // what the client gives a tool
	plain    // text in which only credentials matter
	unread
)

func (c carrier) setting() phrases.Setting {
	switch c {
	case definition:
		return phrases.Definition
	case form:
		return phrases.Form
	case sampling:
		return phrases.Sampling
	default:
		return phrases.Content
	}
}

// instructs reports whether a server's text in this place could give orders.
func (c carrier) instructs() bool { return c < argument }

func sentByClients(method string) bool {
	return slices.Contains([]string{
		mcp.Initialize, mcp.Discover, mcp.ListTools, mcp.CallTool, mcp.ListPrompts, mcp.GetPrompt, mcp.ListResources,
		mcp.ListResourceTemplates, mcp.ReadResource, mcp.Subscribe, mcp.Complete, mcp.Listen,
	}, method)
}

func argumentCarrier(path frame.Path) carrier {
	if isAt(path, 0, "params") && isAt(path, 1, "arguments") {
		return argument
	}
	return unread
}

func serverCarrier(method, answers string, path frame.Path) carrier {
	switch {
	case len(path) < 2:
		return content
	case method == mcp.Elicit:
		return form
	case method == mcp.Sample:
		return requestCarrier(path[1:])
	case isAt(path, 0, "error") && isAt(path, 2, "elicitations"):
		return form
	case answers != mcp.CallTool && isAt(path, 0, "result") &&
		isAt(path, 1, "tools", "prompts", "instructions", "serverInfo"):
		return definition
	}
	// A task's result is one level deeper than a call's.
	for depth := 1; depth <= 2; depth++ {
		if isAt(path, depth, "inputRequests") && isAt(path, depth+2, "params") {
			if inner := path[depth+3:]; !isAt(inner, 0, "message", "requestedSchema", "url") {
				return requestCarrier(inner)
			}
			return form
		}
	}
	return content
}

func requestCarrier(path frame.Path) carrier {
	if isAt(path, 0, "tools") {
		return definition
	}
	return sampling
}

// isAt reports whether a step of a path, counted from its end if negative, is
// one of some keys. Case is ignored, as some clients ignore it.
func isAt(path frame.Path, step int, keys ...string) bool {
	if step < 0 {
		step += len(path)
	}
	const maxEscapedKey = 128
	if step < 0 || step >= len(path) || path[step].Key == nil || len(path[step].Key) > maxEscapedKey {
		return false
	}
	key := unquoted(path[step].Key)
	for _, wanted := range keys {
		if len(key) >= len(wanted) && bytes.EqualFold(key, []byte(wanted)) {
			return true
		}
	}
	return false
}

func unquoted(s frame.Value) []byte {
	if bytes.IndexByte(s, '\\') < 0 {
		return s[1 : len(s)-1]
	}
	return s.AppendText(nil)
}
