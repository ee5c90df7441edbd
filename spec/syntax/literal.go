package syntax

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// LiteralString returns the text of a string that interpolates nothing.
func LiteralString(expr hclsyntax.Expression) (text string, ok bool) {
	template, ok := expr.(*hclsyntax.TemplateExpr)
	if !ok || !template.IsStringLiteral() {
		return "", false
	}
	value := template.Parts[0].(*hclsyntax.LiteralValueExpr).Val
	if value.Type() != cty.String {
		return "", false
	}
	return value.AsString(), true
}

// LiteralKey returns the key of an item in a map, if it is a bare word or a literal string.
func LiteralKey(expr hclsyntax.Expression) (name string, ok bool) {
	key, ok := expr.(*hclsyntax.ObjectConsKeyExpr)
	if !ok {
		return "", false
	}
	if word := hcl.ExprAsKeyword(key.Wrapped); word != "" && !key.ForceNonLiteral {
		return word, true
	}
	return LiteralString(key.Wrapped)
}
