package eval

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/syntax"
)

// blockList evaluates a list of references such as [client.cursor] to sorted names. An absent attribute means all
// blocks of the kind. The list must be a literal, since it may not depend on any value. For an invalid item, the
// error suggests the closest name in candidates.
func (e *evaluator) blockList(attr *hclsyntax.Attribute, kind string, candidates []string) []string {
	if attr == nil {
		return e.names(kind)
	}
	list, ok := attr.Expr.(*hclsyntax.TupleConsExpr)
	if !ok {
		e.Fail(attr.Expr.Range(), fmt.Sprintf("%s must be a list of %ss", attr.Name, kind),
			fmt.Sprintf("Write the list out, as in %s = [%s.NAME].", attr.Name, kind))
		return nil
	}
	names := map[string]bool{}
	for _, item := range list.Exprs {
		if name, ok := e.blockReference(item, kind, candidates); ok {
			names[name] = true
		}
	}
	return sorted.Keys(names)
}

// blockReference returns the NAME of one item of such a list, which must have the form KIND.NAME.
func (e *evaluator) blockReference(expr hclsyntax.Expression, kind string, candidates []string) (name string, ok bool) {
	suggestion := func(text string) string {
		return kind + "." + cmp.Or(diag.Suggest(text[strings.LastIndexByte(text, '.')+1:], candidates), "NAME")
	}
	if text, quoted := syntax.LiteralString(expr); quoted {
		e.Fail(expr.Range(), fmt.Sprintf("A %s is a reference, not a string", kind),
			fmt.Sprintf("Write %s, without quotes.", suggestion(text)))
		return "", false
	}
	reference, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	if !ok || len(reference.Traversal) != 2 || reference.Traversal.RootName() != kind {
		e.Fail(expr.Range(), "Not a reference to a "+kind,
			fmt.Sprintf("Write %s.", suggestion(string(expr.Range().SliceBytes(e.Texts[expr.Range().Filename])))))
		return "", false
	}
	name = memberName(reference.Traversal)
	if e.visibleBlock(kind, name, expr.Range()) == nil {
		e.Fail(expr.Range(), fmt.Sprintf("Unknown %s %q", kind, name), e.undeclaredAdviceAt(expr.Range(), kind, name))
		return "", false
	}
	return name, true
}
