package stack

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

var inputBlock = blockKind{name: "input", attributes: []string{"default", "description", "type"}}

// input is a value that a stack gives a module.
type input struct {
	value cty.Value
	// uses says what the value was made from, since it may stand only where those could.
	uses [useCount]bool
}

// decodeInputs gives a module's inputs their values. Without a block, those that have no default stay unknown.
func (e *evaluator) decodeInputs(module *included, call *hclsyntax.Block) {
	given := e.givenInputs(module, call)
	for _, name := range sortedKeys(module.declared) {
		block := module.declared[name]
		e.checkBody(block, inputBlock)
		e.checkLabel(block, CheckReferenceName)
		attrs := block.Body.Attributes
		e.string(attrs["description"])
		v := &variable{noun: "input", name: name, header: block.DefRange(), kind: e.variableType(attrs["type"])}
		one := input{uses: e.usesOf(attrs["default"])}
		e.setFromFile(v, attrs["default"], allow(usePath))
		if attr := given[name]; attr != nil {
			one.uses = e.usesOf(attr)
			e.setFromFile(v, attr, allow(usePath, useProject, useVariable, useSecret))
		} else if attrs["default"] == nil && call != nil {
			e.fail(call.DefRange(), fmt.Sprintf("Module %q needs the input %q", module.name, name),
				fmt.Sprintf("Give it inputs = { %s = VALUE }.", name))
		}
		one.value = v.value
		if one.value != cty.NilVal {
			module.inputs[name] = one
		}
	}
}

// givenInputs reads the map as it is written, so that each value has uses of its own.
func (e *evaluator) givenInputs(module *included, call *hclsyntax.Block) hclsyntax.Attributes {
	if call == nil || call.Body.Attributes["inputs"] == nil {
		return nil
	}
	const remedy = `Write the map out, as in inputs = { team = "web" }.`
	attr, given := call.Body.Attributes["inputs"], hclsyntax.Attributes{}
	object, ok := attr.Expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		e.fail(attr.Expr.Range(), "inputs must be a map", remedy)
		return nil
	}
	for _, item := range object.Items {
		switch name, ok := syntax.LiteralKey(item.KeyExpr); {
		case !ok:
			e.fail(item.KeyExpr.Range(), "An input's name cannot be computed", remedy)
		case module.declared[name] == nil:
			e.fail(item.KeyExpr.Range(), fmt.Sprintf("Module %q has no input %q", module.name, name),
				diag.DidYouMean(name, sortedKeys(module.declared), "Remove it."))
		case given[name] != nil:
			e.fail(item.KeyExpr.Range(), fmt.Sprintf("The input %q is given twice", name), "Remove one of the two.")
		default:
			given[name] = &hclsyntax.Attribute{Name: name, Expr: item.ValueExpr, SrcRange: item.ValueExpr.Range()}
		}
	}
	return given
}

// usesOf must be asked before the attribute is evaluated, which replaces references by their values.
func (e *evaluator) usesOf(attr *hclsyntax.Attribute) (uses [useCount]bool) {
	if attr == nil {
		return uses
	}
	for _, traversal := range attr.Expr.Variables() {
		if u, known := useOf(traversal.RootName(), memberName(traversal)); known {
			uses[u] = true
		} else if module := e.moduleAt(attr.SrcRange); module != nil {
			for u, used := range module.inputs[memberName(traversal)].uses {
				uses[u] = uses[u] || used
			}
		}
	}
	return uses
}

func (c *compiler) input(name string, place hcl.Range) cty.Value {
	module := c.stack.moduleAt(place)
	one, known := module.inputs[name]
	if module.declared[name] == nil {
		c.fail(place, fmt.Sprintf("Unknown input %q", name),
			diag.DidYouMean(name, sortedKeys(module.declared), fmt.Sprintf("Add input %q {} to the module.", name)))
	}
	for u, used := range one.uses {
		if used && c.rule[u] != "" {
			c.fail(place, fmt.Sprintf("input.%s cannot be used here with the value that it is given", name), c.rule[u])
		}
	}
	if !known {
		return cty.DynamicVal
	}
	return one.value
}
