package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

var clientBlock = blockKind{
	name:       "client",
	attributes: []string{"anchor", "enforce", "hooks", "path", "scope"},
	decode:     (*evaluator).decodeClient,
}

func (e *evaluator) decodeClient(block *hclsyntax.Block) {
	id := block.Labels[0]
	client := stack.Client{ID: id, Scope: e.clientScope(block), Range: block.DefRange()}
	e.decodeHooks(&client, block.Body.Attributes)
	if attr := block.Body.Attributes["enforce"]; e.Bool(attr) {
		client.Enforce, client.EnforceRange = true, attr.Range()
	}
	if attr := block.Body.Attributes["path"]; attr != nil {
		client.Path, client.Range = e.Path(attr, attribute.Allow(attribute.Path)), attr.Range()
	}
	// A path in stack.local.hcl replaces the team's.
	if local := e.local.clients[id]; local != nil {
		attr := local.Body.Attributes["path"]
		if path := e.Path(attr, attribute.Allow(attribute.Path)); path != "" {
			client.Path, client.Range, client.PathIsLocal = path, attr.Range(), true
		}
	}
	e.scopes[id] = client.Scope
	e.stack.Clients = append(e.stack.Clients, client)
}

// decodeHooks evaluates the attributes hooks and anchor. With anchor, the hooks record each session's first prompt.
func (e *evaluator) decodeHooks(client *stack.Client, attrs hclsyntax.Attributes) {
	client.Hooks, client.Anchor = e.Bool(attrs["hooks"]), e.Bool(attrs["anchor"])
	if client.Hooks {
		client.HooksRange = attrs["hooks"].Range()
	} else if client.Anchor {
		e.Fail(attrs["anchor"].Range(), "An anchor needs hooks",
			"Only a hook sees a prompt. Add hooks = true, or remove anchor.")
	}
}

// clientScope evaluates a client's scope, and reports an unknown client. The default is the project scope, except in
// the personal stack and for a client that has none.
func (e *evaluator) clientScope(block *hclsyntax.Block) stack.Scope {
	id, attr := block.Labels[0], block.Body.Attributes["scope"]
	hasProject, known := e.Clients[id]
	if !known {
		e.Fail(block.LabelRanges[0], fmt.Sprintf("Unknown client %q", id), diag.OneOf(id, e.clientIDs))
	}
	fallback := stack.ScopeUser
	if hasProject && !e.Personal {
		fallback = stack.ScopeProject
	}
	scope := attribute.Choice(e.Reader, attr, fallback, stack.ScopeProject, stack.ScopeUser)
	if scope == stack.ScopeProject && known && !hasProject {
		e.Fail(attr.Expr.Range(), fmt.Sprintf("Client %q has no project scope", id),
			`It reads one file for each user. Write scope = "user", or leave scope out.`)
	}
	return scope
}
