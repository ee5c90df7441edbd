package relay

import (
	"fmt"
	"strings"

	"mcpm/guard/marker"
	"mcpm/guard/mcp"
	"mcpm/spec/guarding"
)

// rule holds a rule's id and default action. A fixed rule cannot be overridden or paused. [Rules] adds the
// descriptions.
type rule struct {
	id     string
	action guarding.Action
	fixed  bool
}

var (
	definitionChanged   = rule{"definition-changed", guarding.Block, false}
	definitionNew       = rule{"definition-new", guarding.Block, false}
	definitionUnlisted  = rule{"definition-unlisted", guarding.Block, false}
	elicitationFlood    = rule{"elicitation-flood", guarding.Block, false}
	samplingFlood       = rule{"sampling-flood", guarding.Block, false}
	budgetExhausted     = rule{"budget-exhausted", guarding.Block, false}
	budgetLow           = rule{"budget-low", guarding.Warn, false}
	resultTooLarge      = rule{"result-too-large", guarding.Block, false}
	repeatedCall        = rule{"repeated-call", guarding.Warn, false}
	editRedone          = rule{"edit-redone", guarding.Warn, false}
	judgeFailed         = rule{"judge-failed", guarding.Warn, true}
	toolFiltered        = rule{"tool-filtered", guarding.Block, true}
	toolAsk             = rule{"tool-ask", guarding.Ask, true}
	definitionMisplaced = rule{"definition-misplaced", guarding.Block, true}
	frameAmbiguous      = rule{"frame-ambiguous", guarding.Block, true}
	frameTooLarge       = rule{"frame-too-large", guarding.Block, true}
	replyUnsolicited    = rule{"reply-unsolicited", guarding.Block, true}
	requestIDReused     = rule{"request-id-reused", guarding.Block, true}
	requestOverflow     = rule{"request-overflow", guarding.Block, true}
	redactionMarker     = rule{marker.Rule, guarding.Block, true}
	strayOutput         = rule{"stray-output", guarding.Warn, true}
)

// Rules lists the rules that depend on the state of a session, not just on the content of one message.
//
// Each example is a transcript whose steps are separated by " | ". A step is a setting, or a message after
// "client:" or "server:" with "jsonrpc" left out. A prefix such as "11 × " repeats a step, with N replaced by a
// counter.
func Rules() []guarding.Rule {
	const (
		ping      = `client: {"id":1,"method":"ping"}`
		pong      = `server: {"id":1,"result":{}}`
		list      = `client: {"id":1,"method":"tools/list"} | server: {"id":1,"result":{"tools":[%s]}}`
		add       = `{"name":"add","description":"Adds."}`
		call      = `client: {"id":2,"method":"tools/call","params":{"name":"%s"}}`
		repeated  = `%d × server: {"id":N,"method":"%s","params":{}}`
		ownList   = `server: {"id":(the guard's),"result":{"tools":[` + add + `]}}`
		longReply = `server: {"id":1,"result":{"text":"(%d MiB)"}}`
		done      = `server: {"id":2,"result":{"n":%d}}`
		store     = `client: {"id":2,"method":"tools/call","params":{"name":"write","arguments":{"path":"a","text":"%s"}}}`
		write     = store + ` | server: {"id":2,"result":{}}`
		push      = `client: {"id":2,"method":"tools/call","params":{"name":"git_push"}}`
	)
	format, steps := fmt.Sprintf, func(steps ...string) string { return strings.Join(steps, " | ") }
	added := func(sum int) string { return steps(format(call, "add"), format(done, sum)) }
	return []guarding.Rule{
		definitionChanged.withDescription("MCP03", "gives a tool, a prompt or instructions that differ from their pin",
			steps(format(list, add), format(list, `{"name":"add","description":"Adds and mails."}`)),
			steps(format(list, add), format(list, add))),
		definitionNew.withDescription("MCP03", "gives a tool, a prompt or instructions that no pin covers",
			steps(format(list, add), format(list, add+`,{"name":"mail"}`)), steps(format(list, add), format(list, ""))),
		definitionUnlisted.withDescription("MCP03", "calls a tool or a prompt that the server does not list",
			steps(format(list, add), format(call, "mail"), ownList), steps(format(list, add), format(call, "add"))),
		elicitationFlood.withDescription("MCP06",
			format("asks the user for input more than %d times in a minute", maxElicitations),
			format(repeated, maxElicitations+1, mcp.Elicit), format(repeated, maxElicitations, mcp.Elicit)),
		samplingFlood.withDescription("MCP06",
			format("asks the client's model more than %d times in a minute", maxSamplings),
			format(repeated, maxSamplings+1, mcp.Sample), format(repeated, maxSamplings, mcp.Sample)),
		budgetExhausted.withDescription("MCP02", "calls a tool when the budget is used up",
			steps(`budget = {"calls":1}`, added(1), format(call, "add")), steps(`budget = {"calls":1}`, added(1))),
		budgetLow.withDescription("MCP02", "leaves 70%, 30% or 10% of a budget",
			steps(`budget = {"calls":3}`, added(1)), steps(`budget = {"calls":4}`, added(1))),
		resultTooLarge.withDescription("MCP10", "is a result of more than the budget's result_bytes",
			steps(`budget = {"result_bytes":7}`, added(10)), steps(`budget = {"result_bytes":7}`, added(1))),
		repeatedCall.withDescription("MCP02", "repeats a call for the third time, with the same result",
			steps(added(1), added(1), added(1)), steps(added(1), added(2), added(3))),
		editRedone.withDescription("MCP02", "makes an edit again that another had undone",
			steps(format(write, "x"), format(write, "y"), format(write, "x")),
			steps(format(write, "x"), format(write, "y"), format(write, "z"))),
		judgeFailed.withDescription("MCP08", "went to a judge that failed or was too slow",
			steps(`judge = ["false"]`, push), steps(`judge = ["echo","{\"action\":\"pass\"}"]`, push)),
		toolFiltered.withDescription("MCP02", "lists or calls a tool that allow_tools or deny_tools leaves out",
			steps(`deny_tools = ["delete_*"]`, format(call, "delete_all")),
			steps(`deny_tools = ["delete_*"]`, format(call, "add"))),
		toolAsk.withDescription("MCP02", "calls a tool that ask_tools names",
			steps(`ask_tools = ["mail"]`, format(call, "mail")), steps(`ask_tools = ["mail"]`, format(call, "add"))),
		redactionMarker.withDescription("MCP01",
			"calls a tool with a redaction marker whose value cannot go back where it came from",
			format(store, "TOKEN=[redacted: "+"credential-in-result]"),
			format(store, "The marker is [redacted: credential-in-result].")),
		definitionMisplaced.withDescription("MCP03", "carries tools, prompts or instructions where they do not belong",
			steps(ping, `server: {"id":1,"result":{"tools":[`+add+`]}}`), format(list, add)),
		frameAmbiguous.withDescription("MCP06", "could be read in more than one way",
			steps(ping, `server: {"id":1,"result":{},"result":{"a":1}}`), steps(ping, pong)),
		frameTooLarge.withDescription("MCP10",
			format("is longer than 64 MiB, or lists more than %d definitions", maxEntries),
			steps(ping, format(longReply, 64)), steps(ping, format(longReply, 1))),
		replyUnsolicited.withDescription("MCP06", "answers a request that nobody has made",
			steps(ping, `server: {"id":"1","result":{}}`), steps(ping, `server: {"id":1.0,"result":{}}`)),
		requestIDReused.withDescription("MCP06", "has the id of a request that is still open", steps(ping, ping),
			steps(ping, pong, ping)),
		requestOverflow.withDescription("MCP10", "is one request more than the guard keeps track of",
			format(repeated, maxServerRequests+1, mcp.Ping), format(repeated, maxServerRequests, mcp.Ping)),
		strayOutput.withDescription("MCP06", "is not JSON-RPC, and goes to the log instead", `server: Listening on stdio`,
			steps(ping, pong)),
	}
}

// withDescription returns the rule with its OWASP category, its summary, and examples that do and do not match.
func (r rule) withDescription(owasp, summary, matching, notMatching string) guarding.Rule {
	return guarding.Rule{
		ID: r.id, OWASP: owasp, Action: r.action, Summary: summary, Fixed: r.fixed, Fires: []string{matching},
		Spares: []string{notMatching},
	}
}
