// Package condition reads and evaluates the "when" of a stack's condition on calls.
//
// It is a part of HCL without loops, templates or arithmetic, so what an
// evaluation costs is bounded by the sizes of the expression and of the arguments that it names.
package condition

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

// Value is a JSON value as encoding/json decodes it. Nil is null, and an argument that is absent.
type Value = any

// Step leads to an object's member, or where Index is not negative to a list's item.
type Step struct {
	Key   string
	Index int
}

// Call is what a condition is about.
type Call struct {
	Tool        string
	Destructive bool
	// Argument returns what a path leads to from the arguments.
	Argument func(path []Step) (Value, error)
}

// Condition is a compiled expression.
type Condition struct{ root term }

// Holds evaluates the condition. An error says why it cannot be told, and quotes no argument.
func (c Condition) Holds(call Call) (bool, error) { return truth(c.root, call) }

// Parse compiles a text that [Check] has returned.
func Parse(text string) (Condition, error) {
	expr, problems := syntax.ParseExpression(diag.File{Name: "when", Data: []byte(text)})
	if problems.HasErrors() {
		return Condition{}, errors.New(problems[0].Summary)
	}
	c := &compiler{}
	root := c.expect(expr, boolean)
	if c.problems.HasErrors() {
		return Condition{}, errors.New(c.problems[0].Summary)
	}
	return Condition{root}, nil
}

// Check returns an expression of a file as one line without comments, or what is wrong with it.
func Check(expr hclsyntax.Expression, file []byte) (string, hcl.Diagnostics) {
	c := &compiler{}
	c.expect(expr, boolean)
	if c.problems.HasErrors() {
		return "", c.problems
	}
	tokens, _ := hclsyntax.LexExpression(expr.Range().SliceBytes(file), "", hcl.InitialPos) // It has been parsed.
	var line []byte
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			line = append(line, token.Bytes...)
		}
	}
	text := string(hclwrite.Format(line))
	if _, err := Parse(text); err != nil {
		return "", hcl.Diagnostics{
			diag.At(expr.Range(), "A condition cannot hold a heredoc", "Write the string in quotes."),
		}
	}
	return text, nil
}
