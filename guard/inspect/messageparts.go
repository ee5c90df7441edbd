package inspect

import (
	"bytes"
	"slices"

	"mcpm/guard/frame"
	"mcpm/guard/inspect/phrases"
	"mcpm/guard/mcp"
)

// messagePart is the part of a message in which a string occurs. It decides which rules apply, and how strictly.
type messagePart int

const (
	inContent    messagePart = iota // Text that the server found or produced, such as a tool's result.
	inDefinition                    // The description of a tool, a prompt or the server.
	inForm                          // A question for the user.
	inSampling                      // A question for the client's model.
	inArgument                      // An argument that the client gives a tool.
	inPlainText                     // Text that is checked only for credentials.
	notScanned
)

// setting converts the part to the type with which package phrases decides how hostile a sentence is there.
func (p messagePart) setting() phrases.Setting {
	switch p {
	case inDefinition:
		return phrases.Definition
	case inForm:
		return phrases.Form
	case inSampling:
		return phrases.Sampling
	default:
		return phrases.Content
	}
}

// canInstruct reports whether a server's text in this part of a message could give the model instructions.
func (p messagePart) canInstruct() bool { return p < inArgument }

func sentByClients(method string) bool {
	return slices.Contains([]string{
		mcp.Initialize, mcp.Discover, mcp.ListTools, mcp.CallTool, mcp.ListPrompts, mcp.GetPrompt, mcp.ListResources,
		mcp.ListResourceTemplates, mcp.ReadResource, mcp.Subscribe, mcp.Complete, mcp.Listen,
	}, method)
}

// clientPartAt returns the part of a client's tool call that a path is in. Only the arguments are scanned.
func clientPartAt(path frame.Path) messagePart {
	if hasKeyAt(path, 0, "params") && hasKeyAt(path, 1, "arguments") {
		return inArgument
	}
	return notScanned
}

// serverPartAt returns the part of a server's message that a path is in. For a reply, method is "".
func serverPartAt(method, requestMethod string, path frame.Path) messagePart {
	switch {
	case len(path) < 2:
		return inContent
	case method == mcp.Elicit:
		return inForm
	case method == mcp.Sample:
		return samplingPartAt(path[1:])
	case hasKeyAt(path, 0, "error") && hasKeyAt(path, 2, "elicitations"):
		return inForm
	case requestMethod != mcp.CallTool && hasKeyAt(path, 0, "result") &&
		hasKeyAt(path, 1, "tools", "prompts", "instructions", "serverInfo"):
		return inDefinition
	}
	// A result can embed questions under "inputRequests". A task's result is nested one level deeper than a call's.
	for depth := 1; depth <= 2; depth++ {
		if hasKeyAt(path, depth, "inputRequests") && hasKeyAt(path, depth+2, "params") {
			if inner := path[depth+3:]; !hasKeyAt(inner, 0, "message", "requestedSchema", "url") {
				return samplingPartAt(inner)
			}
			return inForm
		}
	}
	return inContent
}

// samplingPartAt returns the part of a sampling request that a path is in. The path starts below "params".
func samplingPartAt(path frame.Path) messagePart {
	if hasKeyAt(path, 0, "tools") {
		return inDefinition
	}
	return inSampling
}

// hasKeyAt reports whether path[step] is one of the keys. A negative step counts from the end. Letter case is ignored,
// because some clients ignore it.
func hasKeyAt(path frame.Path, step int, keys ...string) bool {
	if step < 0 {
		step += len(path)
	}
	const maxEscapedKey = 128
	if step < 0 || step >= len(path) || path[step].Key == nil || len(path[step].Key) > maxEscapedKey {
		return false
	}
	key := unquoted(path[step].Key)
	for _, candidate := range keys {
		if len(key) >= len(candidate) && bytes.EqualFold(key, []byte(candidate)) {
			return true
		}
	}
	return false
}

// unquoted returns the text of a JSON string, and copies it only if it has escapes.
func unquoted(s frame.Value) []byte {
	if bytes.IndexByte(s, '\\') < 0 {
		return s[1 : len(s)-1]
	}
	return s.AppendText(nil)
}
