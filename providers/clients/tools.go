package clients

import (
	"fmt"
	"strings"
)

// toolLimits holds a client's known limits on the tools that it offers to its model. The zero value has no limits.
type toolLimits struct {
	// nameTemplate is the name that the client gives a tool. It contains the placeholders SERVER and TOOL.
	nameTemplate string
	maxLength    int
	// truncates is true if the client shortens a longer name. Otherwise it rejects the tool or the whole request.
	truncates bool
	// rejectsDots is true if a name may have only letters, digits, _ and -.
	rejectsDots bool
	// maxTools is the largest number of tools that the client accepts.
	maxTools int
}

// ToolNameProblem describes what the client would do to a tool because of its name, or returns "" if the name is
// fine. The result continues a message such as "tools that Cursor ...".
func (c *Client) ToolNameProblem(server, tool string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	limits := c.tools
	tooLong := limits.maxLength > 0 &&
		len(limits.nameTemplate)-len("SERVER")-len("TOOL")+len(server)+len(tool) > limits.maxLength
	switch {
	case tooLong && limits.truncates:
		return fmt.Sprintf("cuts, as %s is over %d characters", limits.nameTemplate, limits.maxLength)
	case tooLong:
		return fmt.Sprintf("may reject, as %s is over %d characters", limits.nameTemplate, limits.maxLength)
	case strings.Trim(tool, plain+".") != "" || tool == "", limits.rejectsDots && strings.Contains(tool, "."):
		return "may reject or rename for the characters in them"
	}
	return ""
}

// MaxTools returns the largest number of tools that the client accepts, or zero if no limit is known.
func (c *Client) MaxTools() int { return c.tools.maxTools }
