package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/stack"
)

var secretBlock = blockKind{
	name:       "secret",
	attributes: []string{"command", "description", "env", "redact"},
	decode:     (*evaluator).decodeSecret,
}

func (e *evaluator) decodeSecret(block *hclsyntax.Block) {
	e.checkLabel(block, stack.CheckReferenceName)
	attrs := block.Body.Attributes
	secret := stack.Secret{Name: block.Labels[0], Command: e.command(attrs["command"], allow(usePath))}
	secret.Description, _ = e.string(attrs["description"])
	secret.Unredacted = attrs["redact"] != nil && !e.bool(attrs["redact"], allow())
	if name, ok := e.string(attrs["env"]); ok {
		secret.Env = name
		if !stack.IsEnvName(name) {
			e.fail(attrs["env"].Expr.Range(), "Invalid environment variable name",
				`Give the name of the variable that holds the value, with no $, as in env = "GITHUB_TOKEN".`)
		}
	}
	if attrs["env"] != nil && attrs["command"] != nil {
		e.fail(attrs["command"].NameRange, "A secret has one source", "Keep either env or command.")
	}
	e.stack.Secrets = append(e.stack.Secrets, secret)
}
