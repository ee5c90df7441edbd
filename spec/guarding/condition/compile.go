package condition

import (
	"fmt"
	"math/big"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
)

// maxTerms limits the number of subexpressions in a condition.
const maxTerms = 256

// compiler turns a syntax tree into a [term], and collects the problems that it finds.
type compiler struct {
	problems hcl.Diagnostics
	// terms counts the subexpressions that have been compiled.
	terms int
}

func (c *compiler) fail(expr hclsyntax.Expression, summary, detail string) term {
	c.problems = append(c.problems, diag.At(expr.Range(), summary, detail))
	return term{kind: unknown}
}

// expect compiles an expression that must be of the kind want.
func (c *compiler) expect(expr hclsyntax.Expression, want kind) term {
	t := c.compile(expr)
	if t.kind != want && t.kind != unknown && want != unknown {
		return c.fail(expr, fmt.Sprintf("This is %s where %s is needed", t.kind, want),
			`Write a test, as in tool == "query" && args.limit > 100, without quotes around it.`)
	}
	return t
}

func (c *compiler) compile(expr hclsyntax.Expression) term {
	c.terms++
	// The comparison is exact so that the problem is reported only once.
	if c.terms == maxTerms {
		return c.fail(expr, "Condition is too long",
			fmt.Sprintf("It can have %d terms. Split it into several.", maxTerms-1))
	}
	if value, ok := constant(expr); ok {
		return term{kindOf(value), func(Call) (Value, error) { return value, nil }}
	}
	switch node := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return c.compile(node.Expression)
	case *hclsyntax.ScopeTraversalExpr:
		return c.reference(node)
	case *hclsyntax.FunctionCallExpr:
		return c.call(node)
	case *hclsyntax.BinaryOpExpr:
		return c.binary(node)
	case *hclsyntax.UnaryOpExpr:
		if node.Op == hclsyntax.OpLogicalNot {
			return not(c.expect(node.Val, boolean))
		}
	}
	return c.unsupported(expr)
}

func (c *compiler) unsupported(expr hclsyntax.Expression) term {
	return c.fail(expr, "A condition cannot hold this",
		"It can compare tool and args.NAME with values that are written out, call its functions, and join tests with "+
			"&&, || and !.")
}

// constant returns the value of a literal expression.
func constant(expr hclsyntax.Expression) (Value, bool) {
	switch node := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return fromCty(node.Val), true
	case *hclsyntax.TemplateExpr:
		joined := ""
		for _, part := range node.Parts {
			value, _ := constant(part)
			text, ok := value.(string)
			joined += text
			if !ok {
				return nil, false
			}
		}
		return joined, true
	case *hclsyntax.UnaryOpExpr:
		value, _ := constant(node.Val)
		magnitude, ok := value.(float64)
		return -magnitude, ok && node.Op == hclsyntax.OpNegate
	case *hclsyntax.TupleConsExpr:
		items := make([]Value, len(node.Exprs))
		for i, item := range node.Exprs {
			var ok bool
			items[i], ok = constant(item)
			if !ok {
				return nil, false
			}
		}
		return items, true
	}
	return nil, false
}

func fromCty(value cty.Value) Value {
	switch value.Type() {
	case cty.String:
		return value.AsString()
	case cty.Bool:
		return value.True()
	case cty.Number:
		number, _ := value.AsBigFloat().Float64()
		return number
	}
	return nil
}

// reference compiles one of the names that a condition knows: tool, destructive, or a path below args.
func (c *compiler) reference(node *hclsyntax.ScopeTraversalExpr) term {
	switch root, isBare := node.Traversal.RootName(), len(node.Traversal) == 1; {
	case root == "tool" && isBare:
		return term{text, func(call Call) (Value, error) { return call.Tool, nil }}
	case root == "destructive" && isBare:
		return term{boolean, func(call Call) (Value, error) { return call.Destructive, nil }}
	case root == "tool", root == "destructive", root == "args" && isBare:
		return c.fail(node, "Invalid reference",
			"Write tool for the tool's name, destructive, or args.NAME for an argument.")
	case root != "args":
		return c.fail(node, "Unknown name", diag.DidYouMean(root, []string{"tool", "args", "destructive"},
			"A condition knows tool, destructive and args.NAME. If this is text, put it in quotes."))
	}
	var path []Step
	for _, traverser := range node.Traversal[1:] {
		step, ok := stepOf(traverser)
		path = append(path, step)
		if !ok {
			return c.fail(node, "Invalid index",
				`Write a name in quotes or a whole number, as in args["dry-run"] or args.paths[0].`)
		}
	}
	return term{unknown, func(call Call) (Value, error) { return call.Argument(path) }}
}

// stepOf converts .name, ["name"] or [0] to a [Step]. It reports false for any other index.
func stepOf(traverser hcl.Traverser) (Step, bool) {
	if member, ok := traverser.(hcl.TraverseAttr); ok {
		return Step{Key: member.Name, Index: -1}, true
	}
	index, ok := traverser.(hcl.TraverseIndex)
	if ok && index.Key.Type() == cty.Number {
		position, accuracy := index.Key.AsBigFloat().Int64()
		return Step{Index: int(position)}, accuracy == big.Exact && position >= 0
	}
	if ok && index.Key.Type() == cty.String {
		return Step{Key: index.Key.AsString(), Index: -1}, true
	}
	return Step{}, false
}

func (c *compiler) binary(node *hclsyntax.BinaryOpExpr) term {
	order := func(test func(a, b float64) bool) term {
		return typedComparison(c.expect(node.LHS, number), c.expect(node.RHS, number), test)
	}
	switch node.Op {
	case hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr:
		return andOr(c.expect(node.LHS, boolean), c.expect(node.RHS, boolean), node.Op == hclsyntax.OpLogicalOr)
	case hclsyntax.OpEqual:
		return c.equality(node)
	case hclsyntax.OpNotEqual:
		return not(c.equality(node))
	case hclsyntax.OpLessThan:
		return order(func(a, b float64) bool { return a < b })
	case hclsyntax.OpLessThanOrEqual:
		return order(func(a, b float64) bool { return a <= b })
	case hclsyntax.OpGreaterThan:
		return order(func(a, b float64) bool { return a > b })
	case hclsyntax.OpGreaterThanOrEqual:
		return order(func(a, b float64) bool { return a >= b })
	}
	return c.unsupported(node)
}

func (c *compiler) equality(node *hclsyntax.BinaryOpExpr) term {
	left, right := c.compile(node.LHS), c.compile(node.RHS)
	if left.kind != right.kind && left.kind != unknown && right.kind != unknown {
		return c.fail(node, fmt.Sprintf("This compares %s with %s", left.kind, right.kind),
			"They are never equal. To look in a list, write contains(LIST, VALUE).")
	}
	return comparison(left, right, equal)
}
