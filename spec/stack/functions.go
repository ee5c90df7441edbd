package stack

import (
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions returns what a stack can call.
var functions = sync.OnceValue(func() map[string]function.Function {
	return map[string]function.Function{
		"concat":   stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc,
		"flatten":  stdlib.FlattenFunc,
		"join":     joinFunction(),
		"length":   lengthFunction(),
		"lower":    stdlib.LowerFunc,
		"merge":    mergeFunction(),
		"split":    stdlib.SplitFunc,
		"upper":    stdlib.UpperFunc,
	}
})

// carriesReferences reports whether a function only moves strings about and
// never looks into them. Any other is refused an open reference.
func carriesReferences(name string) bool {
	switch name {
	case "concat", "flatten", "join", "length", "merge":
		return true
	}
	return false
}

func (c *compiler) call(node *hclsyntax.FunctionCallExpr) {
	if _, known := functions()[node.Name]; !known {
		c.fail(node.NameRange, "Unknown function "+node.Name+"()", unknownFunction(node.Name))
	}
	if len(node.Args) > maxItems {
		c.fail(node.NameRange, "Too many arguments", fmt.Sprintf("A call can have %d. Use fewer.", maxItems))
		return
	}
	if carriesReferences(node.Name) {
		c.compileAll(node.Args)
		return
	}
	for i, arg := range node.Args {
		node.Args[i] = c.compileConcrete(arg, "be given to "+node.Name+"()")
	}
}

func unknownFunction(name string) string {
	switch name {
	case "env", "getenv":
		return noEnvironment
	case "file", "templatefile":
		return "A stack cannot read files. Pass the file's path to the server, or use a secret block with a command for " +
			"a credential."
	}
	return oneOf(name, sortedKeys(functions()))
}

// lengthFunction counts a map in braces too, which the standard length does not.
func lengthFunction() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "collection", Type: cty.DynamicPseudoType}},
		Type:   function.StaticReturnType(cty.Number),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !args[0].CanIterateElements() {
				return cty.NilVal, function.NewArgErrorf(0, "a list or a map is required")
			}
			return cty.NumberIntVal(int64(args[0].LengthInt())), nil
		},
	})
}

// mergeFunction stands in for the standard merge, which panics on merge(null, 1).
func mergeFunction() function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "maps", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     merge,
	})
}

func merge(args []cty.Value, _ cty.Type) (cty.Value, error) {
	merged := map[string]cty.Value{}
	for i, arg := range args {
		switch {
		case arg.IsNull():
		case isMap(arg):
			maps.Copy(merged, arg.AsValueMap())
		default:
			return cty.NilVal, function.NewArgErrorf(i, "a map is required")
		}
	}
	return cty.ObjectVal(merged), nil
}

// joinFunction takes a single list, unlike the standard join, so that the
// limits on a list and a string bound its result before it is built.
func joinFunction() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "separator", Type: cty.String}, {Name: "list", Type: cty.DynamicPseudoType}},
		Type:   function.StaticReturnType(cty.String),
		Impl:   join,
	})
}

func join(args []cty.Value, _ cty.Type) (cty.Value, error) {
	separator, list := args[0], args[1]
	if !isList(list) {
		return cty.NilVal, function.NewArgErrorf(1, "a list is required")
	}
	if !list.IsWhollyKnown() {
		return cty.UnknownVal(cty.String), nil
	}
	var parts []string
	for _, element := range list.Elements() {
		part, ok := stringOf(element)
		if !ok {
			return cty.NilVal, function.NewArgErrorf(1, "item %d is not a string", len(parts)+1)
		}
		parts = append(parts, part)
	}
	return cty.StringVal(strings.Join(parts, separator.AsString())), nil
}
