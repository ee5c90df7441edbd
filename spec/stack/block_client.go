package stack

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

var clientBlock = blockKind{
	name:       "client",
	attributes: []string{"path", "scope"},
	decode:     (*evaluator).decodeClient,
}

func (e *evaluator) decodeClient(block *hclsyntax.Block) {
	id := block.Labels[0]
	client := Client{ID: id, Scope: e.clientScope(block), Range: block.DefRange()}
	if attr := block.Body.Attributes["path"]; attr != nil {
		client.Path, client.Range = e.path(attr, allow(usePath)), attr.Range()
	}
	if local := e.local.clients[id]; local != nil {
		attr := local.Body.Attributes["path"]
		if path := e.path(attr, allow(usePath)); path != "" {
			client.Path, client.Range, client.PathIsLocal = path, attr.Range(), true
		}
	}
	e.scopes[id] = client.Scope
	e.stack.Clients = append(e.stack.Clients, client)
}

func (e *evaluator) clientScope(block *hclsyntax.Block) Scope {
	id, attr := block.Labels[0], block.Body.Attributes["scope"]
	hasProject, known := e.Clients[id]
	if !known {
		e.fail(block.LabelRanges[0], fmt.Sprintf("Unknown client %q", id), oneOf(id, sortedKeys(e.Clients)))
	}
	usual := ScopeUser
	if hasProject {
		usual = ScopeProject
	}
	scope := choice(e, attr, usual, ScopeProject, ScopeUser)
	if scope == ScopeProject && known && !hasProject {
		e.fail(attr.Expr.Range(), fmt.Sprintf("Client %q has no project scope", id),
			`It reads one file for each user. Write scope = "user", or leave scope out.`)
	}
	return scope
}

// serverClients evaluates a server's list of clients, by default all of them.
// The list is read as written, since nothing that it could depend on may stand in it.
func (e *evaluator) serverClients(attr *hclsyntax.Attribute) []string {
	if attr == nil {
		return e.names("client")
	}
	list, ok := attr.Expr.(*hclsyntax.TupleConsExpr)
	if !ok {
		e.fail(attr.Expr.Range(), "clients must be a list of clients", "Write the list out, as in clients = [client.cursor].")
		return nil
	}
	ids := map[string]bool{}
	for _, item := range list.Exprs {
		if id, ok := e.clientReference(item); ok {
			ids[id] = true
		}
	}
	return sortedKeys(ids)
}

func (e *evaluator) clientReference(expr hclsyntax.Expression) (id string, ok bool) {
	if text, quoted := syntax.LiteralString(expr); quoted {
		e.fail(expr.Range(), "A client is a reference, not a string",
			fmt.Sprintf("Write client.%s, without quotes.", e.likelyClient(text)))
		return "", false
	}
	reference, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	if !ok || len(reference.Traversal) != 2 || reference.Traversal.RootName() != "client" {
		e.fail(expr.Range(), "Not a reference to a client",
			fmt.Sprintf("Write client.%s.", e.likelyClient(string(expr.Range().SliceBytes(e.texts[e.Stack.Name])))))
		return "", false
	}
	id = memberName(reference.Traversal)
	if e.declared["client"][id] == nil {
		e.fail(expr.Range(), fmt.Sprintf("Unknown client %q", id), e.declareIt("client", id))
		return "", false
	}
	return id, true
}

// likelyClient guesses the id in something that was meant to be client.ID.
func (e *evaluator) likelyClient(text string) string {
	return cmp.Or(diag.Suggest(text[strings.LastIndexByte(text, '.')+1:], sortedKeys(e.Clients)), "ID")
}
