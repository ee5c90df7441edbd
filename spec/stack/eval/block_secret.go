package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

var secretBlock = blockKind{
	name:       "secret",
	attributes: []string{"command", "description", "env", "header", "hosts", "redact"},
	decode:     (*evaluator).decodeSecret,
}

func (e *evaluator) decodeSecret(block *hclsyntax.Block) {
	e.checkLabel(block, stack.CheckReferenceName)
	attrs := block.Body.Attributes
	secret := stack.Secret{Name: block.Labels[0], Command: e.Command(attrs["command"], attribute.Allow(attribute.Path))}
	secret.Description, _ = e.String(attrs["description"])
	secret.Unredacted = attrs["redact"] != nil && !e.Bool(attrs["redact"])
	if name, ok := e.String(attrs["env"]); ok {
		secret.Env = name
		if !stack.IsEnvName(name) {
			e.Fail(attrs["env"].Expr.Range(), "Invalid environment variable name",
				`Give the name of the variable that holds the value, with no $, as in env = "GITHUB_TOKEN".`)
		}
	}
	if attrs["env"] != nil && attrs["command"] != nil {
		e.Fail(attrs["command"].NameRange, "A secret has one source", "Keep either env or command.")
	}
	secret.Brokering = e.brokering(attrs)
	if e.isBrokeringOff(secret.Name) {
		secret.Brokering = stack.Brokering{}
	}
	e.stack.Secrets = append(e.stack.Secrets, secret)
}

// brokering evaluates hosts and header, with which mcpm adds the secret to requests and keeps it from the server.
func (e *evaluator) brokering(attrs hclsyntax.Attributes) stack.Brokering {
	problemsBefore := len(e.Problems)
	brokering := stack.Brokering{Hosts: e.hosts(attrs["hosts"])}
	// An empty list reads as "send it nowhere", so it must not switch brokering off and give servers the value.
	if attrs["hosts"] != nil && !brokering.IsBrokered() && len(e.Problems) == problemsBefore {
		e.Fail(attrs["hosts"].Expr.Range(), "The list of hosts is empty",
			"Name the hosts that may get the value. To give it to the servers themselves, remove hosts.")
	}
	for _, pattern := range brokering.Hosts {
		if err := stack.CheckSecretHost(pattern); err != nil {
			e.Fail(attrs["hosts"].Expr.Range(), fmt.Sprintf("A secret cannot go to %q", pattern), capitalise(asSentence(err)))
		}
	}
	if name, ok := e.String(attrs["header"]); ok {
		brokering.Header = name
		if err := stack.CheckSecretHeader(name); err != nil {
			e.Fail(attrs["header"].Expr.Range(), "This header cannot carry a secret", capitalise(asSentence(err)))
		} else if attrs["hosts"] == nil {
			e.Fail(attrs["header"].NameRange, "A header needs hosts", "Add the hosts that may get the value in it.")
		}
	}
	return brokering
}

// isBrokeringOff reports whether the local file switches off the brokering of a secret.
func (e *evaluator) isBrokeringOff(secret string) bool {
	block := e.local.secrets[secret]
	return block != nil && block.Body.Attributes["brokered"] != nil && !e.Bool(block.Body.Attributes["brokered"])
}
