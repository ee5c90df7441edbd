package limits

import (
	"slices"
	"strings"

	"mcpm/guard/mcp"
	"mcpm/guard/relay/findings"
)

// routedMethods are the methods that the relay treats specially.
var routedMethods = [...]string{
	mcp.Initialize, mcp.Discover, mcp.ListTools, mcp.ListPrompts, mcp.CallTool, mcp.GetPrompt, mcp.ReadResource,
	mcp.ListResources, mcp.Elicit, mcp.Sample, mcp.Cancelled, mcp.ToolsChanged, mcp.PromptsChanged, mcp.TaskChanged,
	mcp.ListSkills, mcp.GetSkill,
}

// LookAlikeNote is the note of a finding about a method for which [IsLookAlike] is true.
const LookAlikeNote = "its method could be mistaken for a different method"

// IsLookAlike reports whether a lenient peer could read method as one of the routedMethods although the relay
// does not, for example because of its case.
func IsLookAlike(method string) bool {
	trimmed := strings.TrimSpace(method)
	return len(method) > findings.MaxName || strings.ContainsRune(method, 0) ||
		slices.ContainsFunc(routedMethods[:], func(known string) bool {
			return known != method && strings.EqualFold(known, trimmed)
		})
}
