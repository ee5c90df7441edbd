// Package expression evaluates the HCL expressions of a stack, within limits on time and memory.
//
// The value of a path or a secret is not known during evaluation, so a placeholder string stands for it. An
// expression may pass a placeholder on or put it in a larger string, but may not inspect it.
package expression

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

// Scope resolves the references in an expression.
type Scope interface {
	// Resolve returns the value of the first two steps of a reference, such as var.x, or cty.NilVal after an error.
	// loopNames lists the names that enclosing for expressions bind, for use in suggestions.
	Resolve(reference *hclsyntax.ScopeTraversalExpr, loopNames []string) (cty.Value, hcl.Diagnostics)
	// CheckString reports a string literal that was probably meant as a reference.
	CheckString(text string, rng hcl.Range) hcl.Diagnostics
}

// Evaluate returns the value of an expression whose source is in text. It modifies the expression, so call it only
// once for each. After the budget is exhausted, every value is unknown.
func Evaluate(expr hclsyntax.Expression, text []byte, scope Scope, budget *Budget) (cty.Value, hcl.Diagnostics) {
	if budget.Exhausted() {
		return cty.DynamicVal, nil
	}
	c := compiler{scope: scope, budget: budget, text: text}
	compiled := c.compile(expr)
	if c.problems.HasErrors() {
		return cty.DynamicVal, c.problems
	}
	value, problems := compiled.Value(&hcl.EvalContext{Functions: Functions()})
	if budget.Exhausted() {
		return cty.DynamicVal, nil
	}
	return value, syntax.Explain(problems)
}

// compiler prepares one expression for HCL to evaluate. It checks every branch, taken or not, so that a stack's
// validity does not depend on its variables. It rewrites the syntax tree in place: references become values, every
// node becomes [metered], and a node whose value is inspected becomes [concrete].
type compiler struct {
	scope  Scope
	budget *Budget
	// text is the source that the expression's ranges point into.
	text []byte
	// loopNames are the names that the enclosing for expressions bind.
	loopNames []string
	problems  hcl.Diagnostics
}

func (c *compiler) fail(rng hcl.Range, summary, detail string) {
	c.problems = append(c.problems, diag.At(rng, summary, detail))
}

// compile rewrites an expression, and wraps it so that its value is charged to the budget.
func (c *compiler) compile(expr hclsyntax.Expression) hclsyntax.Expression {
	if expr == nil || len(c.problems) > syntax.MaxProblems || c.budget.Exhausted() {
		return expr
	}
	return metered{Expression: c.rewrite(expr), budget: c.budget}
}

// compileConcrete compiles an expression whose value may not be a placeholder. purpose completes the error message,
// as "be compared" does in "secret.token cannot be compared".
func (c *compiler) compileConcrete(expr hclsyntax.Expression, purpose string) hclsyntax.Expression {
	if expr == nil {
		return nil
	}
	return concrete{Expression: c.compile(expr), purpose: purpose}
}

// compileOperand compiles an expression that HCL may convert to a number.
func (c *compiler) compileOperand(expr hclsyntax.Expression, purpose string) hclsyntax.Expression {
	return numeric{Expression: c.compileConcrete(expr, purpose), budget: c.budget}
}

func (c *compiler) compileAll(exprs []hclsyntax.Expression) {
	for i, expr := range exprs {
		exprs[i] = c.compile(expr)
	}
}

// rewrite checks one node and compiles its children. It returns the node, or its replacement.
func (c *compiler) rewrite(expr hclsyntax.Expression) hclsyntax.Expression {
	switch node := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		c.checkLiteral(node)
	case *hclsyntax.ScopeTraversalExpr:
		return c.reference(node)
	case *hclsyntax.TemplateExpr:
		return c.template(node)
	case *hclsyntax.TemplateWrapExpr:
		node.Wrapped = c.compile(node.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		node.Tuple = c.compile(node.Tuple)
	case *hclsyntax.ParenthesesExpr:
		node.Expression = c.compile(node.Expression)
	case *hclsyntax.TupleConsExpr:
		c.compileAll(node.Exprs)
	case *hclsyntax.ObjectConsExpr:
		c.object(node)
	case *hclsyntax.ForExpr:
		c.loop(node)
	case *hclsyntax.FunctionCallExpr:
		c.call(node)
	case *hclsyntax.ConditionalExpr:
		node.Condition = c.compileConcrete(node.Condition, "decide a condition")
		node.TrueResult, node.FalseResult = c.compile(node.TrueResult), c.compile(node.FalseResult)
		return conditional{node}
	case *hclsyntax.BinaryOpExpr:
		c.binary(node)
	case *hclsyntax.UnaryOpExpr:
		node.Val = c.compileOperand(node.Val, "be an operand")
	case *hclsyntax.IndexExpr:
		node.Collection, node.Key = c.compile(node.Collection), c.compileOperand(node.Key, "be an index")
	case *hclsyntax.RelativeTraversalExpr:
		node.Source = c.compile(node.Source)
		c.checkIndexes(node.Traversal)
	default: // Any other kind of node would escape the checks, so it is rejected.
		c.fail(expr.Range(), "Unsupported expression", "Write it with for, as in [for item in LIST : item.name].")
	}
	return expr
}

// reference replaces a reference such as var.x with its value, unless it starts with the variable of a loop.
func (c *compiler) reference(expr *hclsyntax.ScopeTraversalExpr) hclsyntax.Expression {
	c.checkIndexes(expr.Traversal)
	if slices.Contains(c.loopNames, expr.Traversal.RootName()) {
		return expr
	}
	value, problems := c.scope.Resolve(expr, c.loopNames)
	c.problems = append(c.problems, problems...)
	if value == cty.NilVal {
		return expr
	}
	source := &hclsyntax.LiteralValueExpr{Val: value, SrcRange: expr.Range()}
	return &hclsyntax.RelativeTraversalExpr{Source: source, Traversal: expr.Traversal[2:], SrcRange: expr.Range()}
}

// template compiles a quoted string. One without interpolations becomes a literal.
func (c *compiler) template(node *hclsyntax.TemplateExpr) hclsyntax.Expression {
	if text, ok := syntax.LiteralString(node); ok {
		c.problems = append(c.problems, c.scope.CheckString(text, node.Range())...)
		return c.rewrite(&hclsyntax.LiteralValueExpr{Val: cty.StringVal(text), SrcRange: node.Range()})
	}
	c.checkPathSuffix(node.Parts)
	c.compileAll(node.Parts)
	return node
}

// object compiles a map in braces, and reports a key that is written twice.
func (c *compiler) object(node *hclsyntax.ObjectConsExpr) {
	seen := make(map[string]bool, len(node.Items))
	for i := range node.Items {
		item := &node.Items[i]
		key := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		if name, ok := syntax.LiteralKey(key); ok {
			if seen[name] {
				c.fail(key.Range(), fmt.Sprintf("Duplicate key %q", name), "Keep one of the two.")
			}
			seen[name] = true
			c.checkLiteral(&hclsyntax.LiteralValueExpr{Val: cty.StringVal(name), SrcRange: key.Range()})
		} else {
			key.Wrapped = c.compileConcrete(key.Wrapped, "be a key")
		}
		item.ValueExpr = c.compile(item.ValueExpr)
	}
}

// loop compiles a for expression, whose names are bound in everything but the collection.
func (c *compiler) loop(node *hclsyntax.ForExpr) {
	node.CollExpr = c.compile(node.CollExpr)
	outer := c.loopNames
	c.loopNames = append(c.loopNames, node.KeyVar, node.ValVar)
	node.KeyExpr = c.compileConcrete(node.KeyExpr, "be a key")
	node.ValExpr = c.compile(node.ValExpr)
	node.CondExpr = c.compileConcrete(node.CondExpr, "decide a condition")
	c.loopNames = outer
}

func (c *compiler) binary(node *hclsyntax.BinaryOpExpr) {
	if node.Op == hclsyntax.OpEqual || node.Op == hclsyntax.OpNotEqual {
		node.LHS, node.RHS = c.compileComparand(node.LHS, node.RHS), c.compileComparand(node.RHS, node.LHS)
		return
	}
	node.LHS, node.RHS = c.compileOperand(node.LHS, "be an operand"), c.compileOperand(node.RHS, "be an operand")
}

// compileComparand compiles one side of == or !=. A placeholder may be compared with null, because no path or
// secret is null.
func (c *compiler) compileComparand(expr, other hclsyntax.Expression) hclsyntax.Expression {
	if literal, ok := other.(*hclsyntax.LiteralValueExpr); ok && literal.Val.IsNull() {
		return c.compile(expr)
	}
	return c.compileConcrete(expr, "be compared")
}
