package expression

import (
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
)

// NoEnvironment is the advice for any attempt to read an environment variable.
const NoEnvironment = "A stack cannot read the environment. Use path.home for the home folder, " +
	`a variable for a personal choice, a server's pass_env for a setting, ` +
	`or a secret block with env = "NAME" for a credential.`

// Functions returns the functions that a stack can call.
var Functions = sync.OnceValue(func() map[string]function.Function {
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

// acceptsPlaceholders reports whether a function only moves strings around and never inspects them. Only such a
// function may be given a placeholder, the string that stands for a path or a secret during evaluation.
func acceptsPlaceholders(name string) bool {
	switch name {
	case "concat", "flatten", "join", "length", "merge":
		return true
	}
	return false
}

func (c *compiler) call(node *hclsyntax.FunctionCallExpr) {
	if _, known := Functions()[node.Name]; !known {
		c.fail(node.NameRange, "Unknown function "+node.Name+"()", unknownFunctionAdvice(node.Name))
	}
	if len(node.Args) > MaxItems {
		c.fail(node.NameRange, "Too many arguments", fmt.Sprintf("A call can have %d. Use fewer.", MaxItems))
		return
	}
	if acceptsPlaceholders(node.Name) {
		c.compileAll(node.Args)
		return
	}
	for i, arg := range node.Args {
		node.Args[i] = c.compileConcrete(arg, "be given to "+node.Name+"()")
	}
}

func unknownFunctionAdvice(name string) string {
	switch name {
	case "env", "getenv":
		return NoEnvironment
	case "file", "templatefile":
		return "A stack cannot read files. Pass the file's path to the server, or use a secret block with a command for " +
			"a credential."
	}
	return diag.OneOf(name, sorted.Keys(Functions()))
}

// lengthFunction returns length(). Unlike the standard one, it also accepts a map written in braces.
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

// mergeFunction returns merge(). The standard one is not used because it panics on merge(null, 1).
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
		case IsMap(arg):
			maps.Copy(merged, arg.AsValueMap())
		default:
			return cty.NilVal, function.NewArgErrorf(i, "a map is required")
		}
	}
	return cty.ObjectVal(merged), nil
}

// joinFunction returns join(). Unlike the standard one it takes a single list, so the limits on lists and strings
// also limit the size of its result.
func joinFunction() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "separator", Type: cty.String}, {Name: "list", Type: cty.DynamicPseudoType}},
		Type:   function.StaticReturnType(cty.String),
		Impl:   join,
	})
}

func join(args []cty.Value, _ cty.Type) (cty.Value, error) {
	separator, list := args[0], args[1]
	if !IsList(list) {
		return cty.NilVal, function.NewArgErrorf(1, "a list is required")
	}
	if !list.IsWhollyKnown() {
		return cty.UnknownVal(cty.String), nil
	}
	var parts []string
	for _, element := range list.Elements() {
		part, ok := StringOf(element)
		if !ok {
			return cty.NilVal, function.NewArgErrorf(1, "item %d is not a string", len(parts)+1)
		}
		parts = append(parts, part)
	}
	return cty.StringVal(strings.Join(parts, separator.AsString())), nil
}
