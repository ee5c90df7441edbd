package stack

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

// compiler prepares one expression for HCL to evaluate. It checks every branch,
// taken or not, so that a stack is valid whatever its variables are, and it
// rewrites the tree in place: references become values, each node is [metered],
// and a node whose value decides something is [concrete].
type compiler struct {
	stack *evaluator
	rule  rule
	// text is what the expression's ranges count in.
	text []byte
	// loopNames are the names that the enclosing for expressions bind.
	loopNames []string
	problems  hcl.Diagnostics
}

// evaluate gives the value of an expression, in which open references are
// placeholders. Once the budget is spent, every value is unknown.
func (e *evaluator) evaluate(expr hclsyntax.Expression, text []byte, r rule) (cty.Value, hcl.Diagnostics) {
	if e.budget.spent() {
		return cty.DynamicVal, nil
	}
	c := compiler{stack: e, rule: r, text: text}
	compiled := c.compile(expr)
	if c.problems.HasErrors() {
		return cty.DynamicVal, c.problems
	}
	value, problems := compiled.Value(&hcl.EvalContext{Functions: functions()})
	if e.budget.spent() {
		return cty.DynamicVal, nil
	}
	return value, syntax.Explain(problems)
}

func (c *compiler) fail(place hcl.Range, summary, detail string) {
	c.problems = append(c.problems, diag.At(place, summary, detail))
}

func (c *compiler) compile(expr hclsyntax.Expression) hclsyntax.Expression {
	if expr == nil || len(c.problems) > syntax.MaxProblems || c.stack.budget.spent() {
		return expr
	}
	return metered{Expression: c.rewrite(expr), budget: &c.stack.budget}
}

// compileConcrete compiles an expression whose value is needed for a purpose.
func (c *compiler) compileConcrete(expr hclsyntax.Expression, purpose string) hclsyntax.Expression {
	if expr == nil {
		return nil
	}
	return concrete{Expression: c.compile(expr), purpose: purpose}
}

// compileOperand compiles an expression that HCL may convert to a number.
func (c *compiler) compileOperand(expr hclsyntax.Expression, purpose string) hclsyntax.Expression {
	return numeric{Expression: c.compileConcrete(expr, purpose), budget: &c.stack.budget}
}

func (c *compiler) compileAll(exprs []hclsyntax.Expression) {
	for i, expr := range exprs {
		exprs[i] = c.compile(expr)
	}
}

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
		c.checkSteps(node.Traversal)
	default: // what is not rewritten above would escape the checks
		c.fail(expr.Range(), "Unsupported expression", "Write it with for, as in [for item in LIST : item.name].")
	}
	return expr
}

func (c *compiler) template(node *hclsyntax.TemplateExpr) hclsyntax.Expression {
	if text, ok := syntax.LiteralString(node); ok {
		c.checkQuotedReference(text, node.Range())
		return c.rewrite(&hclsyntax.LiteralValueExpr{Val: cty.StringVal(text), SrcRange: node.Range()})
	}
	c.checkPathSuffix(node.Parts)
	c.compileAll(node.Parts)
	return node
}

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

// compileComparand lets a reference be compared with null, which no path or secret is.
func (c *compiler) compileComparand(expr, other hclsyntax.Expression) hclsyntax.Expression {
	if literal, ok := other.(*hclsyntax.LiteralValueExpr); ok && literal.Val.IsNull() {
		return c.compile(expr)
	}
	return c.compileConcrete(expr, "be compared")
}
