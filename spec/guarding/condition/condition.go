// Package condition compiles and evaluates the "when" expression of a guard's condition on tool calls.
//
// The language is a subset of HCL without loops, templates or arithmetic. The cost of an evaluation is therefore
// limited by the size of the expression and of the arguments that it names.
package condition

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

// Value is a JSON value as encoding/json decodes it. Nil stands for both null and an absent argument.
type Value = any

// Step is one step of a path into a value: a list's item if Index is not negative, and otherwise an object's member.
type Step struct {
	Key   string
	Index int
}

// Call is the tool call that a condition is evaluated for.
type Call struct {
	Tool        string
	Destructive bool
	// Argument returns the value at a path in the call's arguments.
	Argument func(path []Step) (Value, error)
}

// Condition is a compiled expression.
type Condition struct{ root term }

// Holds evaluates the condition. An error says why the result cannot be determined, and quotes no argument.
func (c Condition) Holds(call Call) (bool, error) { return evalBool(c.root, call) }

// Parse compiles an expression in the form that [Check] returns.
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

// Check validates an expression in a file, and returns it as one line without comments.
func Check(expr hclsyntax.Expression, file []byte) (string, hcl.Diagnostics) {
	c := &compiler{}
	c.expect(expr, boolean)
	if c.problems.HasErrors() {
		return "", c.problems
	}
	// Lexing cannot fail after parsing.
	tokens, _ := hclsyntax.LexExpression(expr.Range().SliceBytes(file), "", hcl.InitialPos)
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
