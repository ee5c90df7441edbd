package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
	"mcpm/spec/stack/expression"
)

// inputs evaluates a map whose values are strings or lists of strings, and omits null values.
func (e *evaluator) inputs(attr *hclsyntax.Attribute, rule attribute.Rule) map[string][]stack.Text {
	value, ok := e.Value(attr, rule)
	if !ok || value.IsNull() {
		return nil
	}
	if !expression.IsMap(value) {
		e.FailWrongType(attr, "a map", `{ name = "value" }`)
		return nil
	}
	inputs := map[string][]stack.Text{}
	for key, given := range value.Elements() {
		if given.IsNull() {
			continue
		}
		name, items := key.AsString(), []cty.Value{given}
		if expression.IsList(given) {
			items = given.AsValueSlice()
		}
		for _, item := range items {
			text, ok := attribute.TextOf(item)
			if !ok {
				e.Fail(attribute.KeyRange(attr, name), fmt.Sprintf("%q in %s is not a string", name, attr.Name),
					"Give a string, a number, a bool, or a list of those.")
			}
			inputs[name] = append(inputs[name], text)
		}
	}
	return inputs
}
