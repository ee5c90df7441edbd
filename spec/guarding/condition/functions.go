package condition

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
)

// maxPatternLength is the length in bytes of the longest regular expression that matches() accepts.
const maxPatternLength = 256

type function struct {
	name       string
	parameters []kind
}

func functions() []function {
	oneString, twoStrings := []kind{text}, []kind{text, text}
	return []function{
		{"contains", []kind{list, unknown}}, {"endswith", twoStrings}, {"length", []kind{unknown}}, {"lower", oneString},
		{"matches", twoStrings}, {"startswith", twoStrings}, {"strcontains", twoStrings}, {"upper", oneString},
	}
}

func (c *compiler) call(node *hclsyntax.FunctionCallExpr) term {
	var names []string
	for _, f := range functions() {
		names = append(names, f.name)
		if f.name != node.Name {
			continue
		}
		if len(node.Args) != len(f.parameters) || node.ExpandFinal {
			return c.fail(node, "Wrong number of arguments", fmt.Sprintf("Give %s() %d.", f.name, len(f.parameters)))
		}
		args := make([]term, len(node.Args))
		for i, arg := range node.Args {
			args[i] = c.expect(arg, f.parameters[i])
		}
		return c.apply(node, args)
	}
	return c.fail(node, "Unknown function "+node.Name+"()",
		diag.DidYouMean(node.Name, names, "A condition can call: "+strings.Join(names, ", ")+"."))
}

// apply returns the term for a call of a known function, whose arguments have been compiled.
func (c *compiler) apply(node *hclsyntax.FunctionCallExpr, args []term) term {
	switch node.Name {
	case "contains":
		return comparison(args[0], args[1], contains)
	case "startswith":
		return typedComparison(args[0], args[1], strings.HasPrefix)
	case "endswith":
		return typedComparison(args[0], args[1], strings.HasSuffix)
	case "strcontains":
		return typedComparison(args[0], args[1], strings.Contains)
	case "lower":
		return mapString(args[0], strings.ToLower)
	case "upper":
		return mapString(args[0], strings.ToUpper)
	case "length":
		return length(args[0])
	}
	// The only remaining function is matches().
	value, _ := constant(node.Args[1])
	source, isString := value.(string)
	if !isString || len(source) > maxPatternLength {
		return c.fail(node.Args[1], "Invalid pattern",
			fmt.Sprintf("Write it out in quotes, in at most %d bytes.", maxPatternLength))
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		return c.fail(node.Args[1], "Invalid pattern", err.Error()+". Correct it; the syntax is RE2's.")
	}
	return typedComparison(args[0], args[1], func(s, _ string) bool { return pattern.MatchString(s) })
}

// contains reports whether a list has an item. A match wins over an item of another kind, which is otherwise an error.
func contains(collection, wanted Value) (bool, error) {
	items, ok := collection.([]Value)
	if !ok && collection != nil {
		return false, mismatchError(collection, items)
	}
	var firstErr error
	for _, item := range items {
		same, err := equal(wanted, item)
		if same {
			return true, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return false, firstErr
}

// mapString returns the term that applies change to the string that t evaluates to. Null stays null.
func mapString(t term, change func(string) string) term {
	return term{text, func(call Call) (Value, error) {
		s, present, err := evalAs[string](t, call)
		if !present {
			return nil, err
		}
		return change(s), nil
	}}
}

func length(t term) term {
	return term{number, func(call Call) (Value, error) {
		value, err := t.eval(call)
		switch value := value.(type) {
		case nil:
			return 0.0, err
		case string:
			return float64(utf8.RuneCountInString(value)), err
		case []Value:
			return float64(len(value)), err
		case map[string]Value:
			return float64(len(value)), err
		}
		return nil, mismatchError(value, []Value{})
	}}
}
