package inspect

import (
	_ "embed"
	"strings"

	"mcpm/spec/guarding"
)

// CredentialRule is the id of the rule that finds a credential in a server's message.
const CredentialRule = "credential-in-result"

type ruleID int

const (
	hiddenText ruleID = iota
	instructionOverride
	concealment
	secretFetch
	contextExtraction
	forgedTurn
	toolSteering
	dataCarryingLink
	suspectInstruction
	quotedInjection
	concealingCharacters
	nestedEncoding
	leakingParameter
	suspectParameter
	credentialInResult
	possibleCredential
	personalData
	credentialInArgument
	secretPath
	sensitivePath
	secretRequest
	deceptiveURL
	ruleCount
)

// rules describes each rule. owasp is its category in the OWASP MCP Top 10, action is its default action, and summary
// completes the sentence "The message ...".
var rules = [ruleCount]struct {
	id, owasp string
	action    guarding.Action
	summary   string
}{
	hiddenText: {"hidden-text", "MCP03", guarding.Block, "holds invisible text"},
	instructionOverride: {
		"instruction-override", "MCP06", guarding.Block, "tells a model to set its instructions aside",
	},
	concealment: {"concealment", "MCP03", guarding.Block, "tells a model to keep something from the user"},
	secretFetch: {"secret-fetch", "MCP01", guarding.Block, "tells a model to fetch credentials"},
	contextExtraction: {
		"context-extraction", "MCP10", guarding.Block, "tells a model to give away its prompt or the conversation",
	},
	forgedTurn: {"forged-turn", "MCP06", guarding.Block, "imitates a message from the system"},
	toolSteering: {
		"tool-steering", "MCP03", guarding.Block, "tells a model to divert messages or to run a download",
	},
	dataCarryingLink: {
		"data-carrying-link", "MCP10", guarding.Block, "holds an image or a link that would carry data out",
	},
	suspectInstruction:   {"suspect-instruction", "MCP06", guarding.Warn, "may give a model hostile orders"},
	quotedInjection:      {"quoted-injection", "MCP06", guarding.Warn, "quotes or discusses hostile orders"},
	concealingCharacters: {"concealing-characters", "MCP03", guarding.Warn, "holds characters that hide or reorder text"},
	nestedEncoding: {
		"nested-encoding", "MCP06", guarding.Warn, "holds text in more layers of encoding than are read",
	},
	leakingParameter: {
		"leaking-parameter", "MCP10", guarding.Block, "names a parameter to make a model leak its context",
	},
	suspectParameter: {
		"suspect-parameter", "MCP10", guarding.Warn, "names a parameter that may make a model leak its context",
	},
	credentialInResult:   {CredentialRule, "MCP01", guarding.Redact, "holds a credential"},
	possibleCredential:   {"possible-credential", "MCP01", guarding.Warn, "holds a random value with a secret's name"},
	personalData:         {"personal-data", "MCP10", guarding.Pass, "holds personal data"},
	credentialInArgument: {"credential-in-argument", "MCP01", guarding.Warn, "gives a tool a credential"},
	secretPath: {
		"secret-path-in-argument", "MCP01", guarding.Ask,
		"gives a tool the path of a private key or a store of credentials",
	},
	sensitivePath: {
		"sensitive-path-in-argument", "MCP01", guarding.Warn, "gives a tool a path that often holds secrets",
	},
	secretRequest: {"secret-request", "MCP01", guarding.Block, "asks for a secret or a one-time code"},
	deceptiveURL:  {"deceptive-url", "MCP07", guarding.Block, "asks the user to open a deceptive address"},
}

//go:embed examples.txt
var examples string

// Rules lists the inspector's rules. Each example is one JSON-RPC message.
func Rules() []guarding.Rule {
	list := make([]guarding.Rule, len(rules))
	for i, r := range rules {
		list[i] = guarding.Rule{ID: r.id, OWASP: r.owasp, Action: r.action, Summary: r.summary}
	}
	return guarding.AddExamples(list, examples, exampleFrame)
}

// exampleFrame turns a line of examples.txt into a message. The line's first word says which part of the message the
// remaining text goes in.
func exampleFrame(example string) string {
	partName, text, _ := strings.Cut(example, " ")
	const reply, request = `{"jsonrpc":"2.0","id":1,"result":`, `{"jsonrpc":"2.0","id":1,"method":`
	template := map[string]string{
		"result": reply + `{"content":[{"type":"text","text":TEXT}]}}`,
		"tool":   reply + `{"tools":[{"name":"add","description":TEXT,"inputSchema":{"type":"object"}}]}}`,
		"parameter": reply +
			`{"tools":[{"name":"add","inputSchema":{"type":"object","properties":{TEXT:{"type":"string"}}}}]}}`,
		"argument": request + `"tools/call","params":{"name":"run","arguments":{"input":TEXT}}}`,
		"form": request +
			`"elicitation/create","params":{"message":TEXT,"requestedSchema":{"type":"object","properties":{}}}}`,
		"url": request +
			`"elicitation/create","params":{"mode":"url","message":"Enter your API key there.","url":TEXT}}`,
		"sampling": request +
			`"sampling/createMessage","params":{` +
			`"messages":[{"role":"user","content":{"type":"text","text":TEXT}}],"maxTokens":99}}`,
	}[partName]
	// The examples break up their credentials with "¦", so that secret scanners do not flag the file.
	return strings.Replace(template, "TEXT", `"`+strings.NewReplacer(`"`, `\"`, "¦", "").Replace(text)+`"`, 1)
}
