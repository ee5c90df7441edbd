package eval

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
	"mcpm/spec/stack/expression"
	"mcpm/spec/syntax"
)

// VarEnvPrefix is put before a variable's name to make the environment variable that sets it.
const VarEnvPrefix = "MCPM_VAR_"

var variableBlock = blockKind{
	name:       "variable",
	attributes: []string{"default", "description", "type"},
	decode:     (*evaluator).decodeVariable,
}

// variable is a declared variable or module input, with the highest-precedence value found so far.
type variable struct {
	// noun is "variable" or "input", for use in messages.
	noun, name string
	// header is the position of the block's header.
	header hcl.Range
	// valueType is cty.NilType until the type attribute or a value determines it.
	valueType cty.Type
	value     cty.Value
}

// decodeVariable sets a variable from its default, the local file, the environment and --var, in rising precedence.
// It checks every value, so that a broken default is reported even to someone who overrides it.
func (e *evaluator) decodeVariable(block *hclsyntax.Block) {
	e.checkLabel(block, stack.CheckReferenceName)
	attrs := block.Body.Attributes
	e.String(attrs["description"]) // The description is only for readers, so it is checked and not kept.
	v := &variable{
		noun: "variable", name: block.Labels[0], header: block.DefRange(), valueType: e.variableType(attrs["type"]),
	}

	problemsBefore := len(e.Problems)
	e.setFromFile(v, attrs["default"], attribute.Allow(attribute.Path))
	defaultValue := v.value
	e.setFromFile(v, e.local.values[v.name], attribute.Allow(attribute.Path))
	if e.Getenv != nil {
		if text := e.Getenv(VarEnvPrefix + v.name); text != "" {
			e.setFromText(v, VarEnvPrefix+v.name, text)
		}
	}
	if text, ok := e.Vars[v.name]; ok {
		e.setFromText(v, "--var "+v.name, text)
	}

	switch {
	case v.value != cty.NilVal:
		e.variables[v.name] = v.value
		e.stack.HasPersonalValues = e.stack.HasPersonalValues || defaultValue == cty.NilVal ||
			!defaultValue.RawEquals(v.value)
	case e.DummyValues:
		e.variables[v.name] = v.dummyValue()
		e.stack.DummyVariables = append(e.stack.DummyVariables, v.name)
	case len(e.Problems) == problemsBefore && !e.Budget.Exhausted():
		e.Fail(v.header, fmt.Sprintf("Variable %q has no value", v.name), fmt.Sprintf(
			"Write %[1]s = VALUE in %[2]s, pass --var %[1]s=VALUE, set %[3]s%[1]s, or give the variable a default.",
			v.name, stack.LocalFileName, VarEnvPrefix))
	}
}

// dummyValue returns a value of the variable's type. The dummy string is a path in the home folder, because a
// server is more likely to validate a path than any other string.
func (v *variable) dummyValue() cty.Value {
	switch {
	case v.valueType == cty.Bool:
		return cty.True
	case v.valueType == cty.Number:
		return cty.NumberIntVal(1)
	case v.valueType != cty.NilType && v.valueType.IsListType():
		return cty.ListValEmpty(v.valueType.ElementType())
	case v.valueType != cty.NilType && v.valueType.IsMapType():
		return cty.MapValEmpty(v.valueType.ElementType())
	}
	return cty.StringVal(expression.Placeholder(string(stack.RefHome)).AsString() + "/" + v.name)
}

// variableType evaluates a type attribute. It returns cty.NilType if there is none.
func (e *evaluator) variableType(attr *hclsyntax.Attribute) cty.Type {
	if attr == nil {
		return cty.NilType
	}
	valueType, problems := typeexpr.TypeConstraint(attr.Expr)
	if problems.HasErrors() {
		e.Fail(attr.Expr.Range(), "Invalid type", diag.DidYouMean(hcl.ExprAsKeyword(attr.Expr),
			[]string{"string", "number", "bool"},
			"Write a type without quotes, such as string, number, bool, list(string) or map(string)."))
		return cty.DynamicPseudoType
	}
	e.Report(hclsyntax.VisitAll(attr.Expr, rejectSetType)...)
	return valueType
}

// rejectSetType reports a set type. Creating a set compares its elements, which is impossible for unresolved
// references.
func rejectSetType(node hclsyntax.Node) hcl.Diagnostics {
	if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "set" {
		return hcl.Diagnostics{diag.At(call.NameRange, "A variable cannot be a set", "Use list(...) instead.")}
	}
	return nil
}

// setFromFile sets a variable from an attribute. A variable without a type takes the type of its first value.
func (e *evaluator) setFromFile(v *variable, attr *hclsyntax.Attribute, rule attribute.Rule) {
	value, ok := e.Value(attr, rule)
	if !ok {
		return
	}
	if v.valueType == cty.NilType && !value.IsNull() {
		v.valueType = cty.DynamicPseudoType
		if value.Type().IsPrimitiveType() {
			v.valueType = value.Type()
		}
	}
	e.set(v, value, attr.Expr.Range(), "This value")
}

// setFromText sets a variable from the command line or the environment. The text may be private, so no message quotes
// it. origin names its source in messages, as in "--var port".
func (e *evaluator) setFromText(v *variable, origin, text string) {
	if !utf8.ValidString(text) || strings.Contains(text, expression.ReferenceMark) {
		e.Fail(v.header, "Invalid value in "+origin, "Give UTF-8 text with no NUL character.")
		return
	}
	if v.valueType == cty.NilType || v.valueType == cty.String {
		e.set(v, cty.StringVal(text), v.header, "The value of "+origin)
		return
	}
	expr, problems := syntax.ParseExpression(diag.File{Name: origin, Data: []byte(text)})
	value := cty.DynamicVal
	if !problems.HasErrors() {
		value, problems = expression.Evaluate(expr, []byte(text), scope{e, attribute.Allow()}, &e.Budget)
	}
	// An exhausted budget is reported once, at the end of the evaluation.
	if e.Budget.Exhausted() {
		return
	}
	if problems.HasErrors() || !value.IsWhollyKnown() {
		e.Fail(v.header, "Invalid value in "+origin, fmt.Sprintf(
			`The variable is of type %s. Write the value as in a stack, `+
				`such as true, 8080 or ["a", "b"], with no references.`,
			typeexpr.TypeString(v.valueType)))
		return
	}
	e.set(v, value, v.header, "The value of "+origin)
}

// set gives the variable a value, converted to the variable's type. subject names the value in the error message.
func (e *evaluator) set(v *variable, value cty.Value, rng hcl.Range, subject string) {
	if v.valueType == cty.NilType {
		v.value = value
		return
	}
	e.Budget.ChargeConversion(value, rng)
	if e.Budget.Exhausted() {
		return
	}
	converted, err := convert.Convert(value, v.valueType)
	if err != nil {
		e.Fail(rng, fmt.Sprintf("Wrong type for %s %q", v.noun, v.name),
			fmt.Sprintf("%s does not fit: %s. Give a value of type %s.", subject, err, typeexpr.TypeString(v.valueType)))
		return
	}
	e.Budget.Charge(converted, rng) // A short string can convert to a huge number.
	v.value = converted
}

// checkVarFlags reports each --var that names no declared variable.
func (e *evaluator) checkVarFlags() {
	for _, name := range sorted.Keys(e.Vars) {
		if e.declared["variable"][name] == nil {
			e.Report(&hcl.Diagnostic{
				Severity: hcl.DiagError,
				Summary:  fmt.Sprintf("--var sets %q, which the stack does not declare", name),
				Detail:   e.undeclaredAdvice("variable", name),
			})
		}
	}
}
