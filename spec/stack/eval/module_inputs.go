package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
	"mcpm/spec/syntax"
)

var inputBlock = blockKind{name: "input", attributes: []string{"default", "description", "type"}}

// input is a value that a stack gives a module.
type input struct {
	value cty.Value
	// uses records the kinds of reference that the value came from. The input is allowed only where those references
	// are allowed.
	uses [attribute.KindCount]bool
}

// decodeInputs sets a module's inputs from call, the stack's module block. call is nil if the module is checked on
// its own, and inputs without a default then stay unknown.
func (e *evaluator) decodeInputs(module *includedModule, call *hclsyntax.Block) {
	given := e.givenInputs(module, call)
	for _, name := range sorted.Keys(module.declared) {
		block := module.declared[name]
		e.checkBody(block, inputBlock)
		e.checkLabel(block, stack.CheckReferenceName)
		attrs := block.Body.Attributes
		e.String(attrs["description"]) // The description is only for readers, so it is checked and not kept.
		v := &variable{noun: "input", name: name, header: block.DefRange(), valueType: e.variableType(attrs["type"])}
		decoded := input{uses: e.referenceKindsIn(attrs["default"])}
		e.setFromFile(v, attrs["default"], attribute.Allow(attribute.Path))
		if attr := given[name]; attr != nil {
			decoded.uses = e.referenceKindsIn(attr)
			e.setFromFile(v, attr, attribute.Allow(attribute.Path, attribute.Project, attribute.Variable, attribute.Secret))
		} else if attrs["default"] == nil && call != nil {
			e.Fail(call.DefRange(), fmt.Sprintf("Module %q needs the input %q", module.name, name),
				fmt.Sprintf("Give it inputs = { %s = VALUE }.", name))
		}
		decoded.value = v.value
		if decoded.value != cty.NilVal {
			module.inputs[name] = decoded
		}
	}
}

// givenInputs returns the items of the inputs map unevaluated, so that each item's references are tracked separately.
func (e *evaluator) givenInputs(module *includedModule, call *hclsyntax.Block) hclsyntax.Attributes {
	if call == nil || call.Body.Attributes["inputs"] == nil {
		return nil
	}
	const remedy = `Write the map out, as in inputs = { team = "web" }.`
	attr, given := call.Body.Attributes["inputs"], hclsyntax.Attributes{}
	object, ok := attr.Expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		e.Fail(attr.Expr.Range(), "inputs must be a map", remedy)
		return nil
	}
	for _, item := range object.Items {
		switch name, ok := syntax.LiteralKey(item.KeyExpr); {
		case !ok:
			e.Fail(item.KeyExpr.Range(), "An input's name cannot be computed", remedy)
		case module.declared[name] == nil:
			e.Fail(item.KeyExpr.Range(), fmt.Sprintf("Module %q has no input %q", module.name, name),
				diag.DidYouMean(name, sorted.Keys(module.declared), "Remove it."))
		case given[name] != nil:
			e.Fail(item.KeyExpr.Range(), fmt.Sprintf("The input %q is given twice", name), "Remove one of the two.")
		default:
			given[name] = &hclsyntax.Attribute{Name: name, Expr: item.ValueExpr, SrcRange: item.ValueExpr.Range()}
		}
	}
	return given
}

// referenceKindsIn returns the kinds of reference in an attribute. Call it before evaluating the attribute, because
// evaluation replaces the references with their values.
func (e *evaluator) referenceKindsIn(attr *hclsyntax.Attribute) (uses [attribute.KindCount]bool) {
	if attr == nil {
		return uses
	}
	for _, traversal := range attr.Expr.Variables() {
		if kind, known := referenceKind(traversal.RootName(), memberName(traversal)); known {
			uses[kind] = true
		} else if module := e.moduleAt(attr.SrcRange); module != nil {
			// A reference to an input counts as the references that the input's value came from.
			for kind, used := range module.inputs[memberName(traversal)].uses {
				uses[kind] = uses[kind] || used
			}
		}
	}
	return uses
}

// input returns the value of input.NAME in the module that contains the range rng.
func (s scope) input(name string, rng hcl.Range) (value cty.Value, problems hcl.Diagnostics) {
	module := s.moduleAt(rng)
	if module.declared[name] == nil {
		problems = problemAt(rng, fmt.Sprintf("Unknown input %q", name),
			diag.DidYouMean(name, sorted.Keys(module.declared), fmt.Sprintf("Add input %q {} to the module.", name)))
	}
	given, known := module.inputs[name]
	for kind, used := range given.uses {
		if used && s.rule[kind] != "" {
			summary := fmt.Sprintf("input.%s cannot be used here with the value that it is given", name)
			problems = append(problems, diag.At(rng, summary, s.rule[kind]))
		}
	}
	if !known {
		return cty.DynamicVal, problems
	}
	return given.value, problems
}
