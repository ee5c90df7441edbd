package eval

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"mcpm/spec/diag"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"mcpm/spec/stack"
	"mcpm/spec/stack/expression"
	"mcpm/spec/syntax"
)

// The methods in this file evaluate an attribute to a Go value. Each returns the zero value if the attribute is
// nil, or if it has an error, which the method reports.

func (e *evaluator) value(attr *hclsyntax.Attribute, r useRule) (value cty.Value, ok bool) {
	if attr == nil || e.tooManyProblems() {
		return cty.NilVal, false
	}
	value, problems := expression.Evaluate(attr.Expr, e.texts[attr.SrcRange.Filename], scope{e, r}, &e.budget)
	e.report(problems...)
	known := value.IsWhollyKnown()
	// An unknown value usually follows from an earlier problem. If there was none, it must still be reported.
	if !known && len(e.problems) == 0 && !e.inputsUnknown && !e.budget.Exhausted() {
		e.fail(attr.Expr.Range(), attr.Name+" has no definite value", "Check that no function is given null.")
	}
	return value, known && !problems.HasErrors()
}

func (e *evaluator) failWrongType(attr *hclsyntax.Attribute, want, example string) {
	e.fail(attr.Expr.Range(), fmt.Sprintf("%s must be %s", attr.Name, want),
		fmt.Sprintf("Write it as in %s = %s.", attr.Name, example))
}

func (e *evaluator) bool(attr *hclsyntax.Attribute, r useRule) bool {
	value, ok := e.value(attr, r)
	if !ok {
		return false
	}
	value, err := convert.Convert(value, cty.Bool)
	if err != nil || value.IsNull() {
		e.failWrongType(attr, "true or false", "false")
		return false
	}
	return value.True()
}

// string evaluates a string that may not contain references.
func (e *evaluator) string(attr *hclsyntax.Attribute) (s string, ok bool) {
	return e.stringWithRule(attr, allow())
}

// stringWithRule is like [evaluator.string], but takes a rule so that the caller can say why references are
// forbidden.
func (e *evaluator) stringWithRule(attr *hclsyntax.Attribute, r useRule) (s string, ok bool) {
	value, ok := e.value(attr, r)
	if !ok {
		return "", false
	}
	if value.IsNull() || value.Type() != cty.String {
		e.failWrongType(attr, "a string", `"...", with quotes`)
		return "", false
	}
	return value.AsString(), true
}

// choice evaluates an attribute that must be one of a fixed set of words.
func choice[T ~string](e *evaluator, attr *hclsyntax.Attribute, fallback T, choices ...T) T {
	word, ok := e.string(attr)
	if !ok {
		return fallback
	}
	if slices.Contains(choices, T(word)) {
		return T(word)
	}
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	e.fail(attr.Expr.Range(), fmt.Sprintf("Unknown %s %q", attr.Name, word), diag.OneOf(word, words))
	return fallback
}

func (e *evaluator) wholeNumber(attr *hclsyntax.Attribute, lowest, highest, example int64) int {
	value, ok := e.value(attr, allow())
	if !ok {
		return 0
	}
	if !value.IsNull() && value.Type() == cty.Number {
		if number, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact && number >= lowest && number <= highest {
			return int(number)
		}
	}
	e.failWrongType(attr, fmt.Sprintf("a whole number from %d to %d", lowest, highest), fmt.Sprint(example))
	return 0
}

// date evaluates a date to the start of that day in UTC.
func (e *evaluator) date(attr *hclsyntax.Attribute) time.Time {
	text, ok := e.string(attr)
	day, err := time.Parse(time.DateOnly, text)
	if ok && err != nil {
		e.failWrongType(attr, "a date", `"2027-01-15", with the year first`)
	}
	return day
}

// path evaluates the path of a file or folder. Null gives an empty path.
func (e *evaluator) path(attr *hclsyntax.Attribute, r useRule) stack.Text {
	value, ok := e.value(attr, r)
	if !ok || value.IsNull() {
		return ""
	}
	path, ok := textOf(value)
	if !ok || path == "" {
		e.failWrongType(attr, "a path", `"${path.root}/tools"`)
	}
	e.checkTilde(attr, path)
	return path
}

func (e *evaluator) checkTilde(attr *hclsyntax.Attribute, path stack.Text) {
	if path == "~" || strings.HasPrefix(string(path), "~/") || strings.HasPrefix(string(path), `~\`) {
		e.fail(attr.Expr.Range(), "~ is not expanded", "Only a shell does that. Write ${path.home} instead.")
	}
}

// command evaluates a program and its arguments.
func (e *evaluator) command(attr *hclsyntax.Attribute, r useRule) []stack.Text {
	command, ok := e.textList(attr, r)
	if !ok {
		return nil
	}
	if len(command) == 0 || command[0] == "" {
		e.fail(attr.Expr.Range(), "command names no program",
			`Write the program and then its arguments, as in ["node", "server.js"].`)
		return nil
	}
	e.checkTilde(attr, command[0])
	return command
}

// textList evaluates a list of strings. Null gives an empty list.
func (e *evaluator) textList(attr *hclsyntax.Attribute, r useRule) (texts []stack.Text, ok bool) {
	value, ok := e.value(attr, r)
	if !ok || value.IsNull() {
		return nil, ok
	}
	if !expression.IsList(value) {
		e.failWrongType(attr, "a list of strings", `["one", "two"], a string for each word`)
		return nil, false
	}
	for _, element := range value.Elements() {
		text, ok := textOf(element)
		if !ok {
			e.fail(attr.Expr.Range(), fmt.Sprintf("Item %d of %s is not a string", len(texts)+1, attr.Name),
				"Give a string, a number or a bool. To put one list into another, use concat() or flatten().")
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

// textMap evaluates a map of strings, and omits the keys whose value is null.
func (e *evaluator) textMap(attr *hclsyntax.Attribute, r useRule) map[string]stack.Text {
	value, ok := e.value(attr, r)
	if !ok || value.IsNull() {
		return nil
	}
	if !expression.IsMap(value) {
		e.failWrongType(attr, "a map of strings", `{ NAME = "value" }`)
		return nil
	}
	texts := map[string]stack.Text{}
	for key, element := range value.Elements() {
		if text, ok := textOf(element); ok {
			texts[key.AsString()] = text
		} else if !element.IsNull() {
			e.fail(keyRange(attr, key.AsString()), fmt.Sprintf("%q in %s is not a string", key.AsString(), attr.Name),
				"Give a string, a number or a bool. To make a string of a list, use join().")
		}
	}
	if len(texts) == 0 {
		return nil
	}
	return texts
}

// stringMap is like textMap, for a rule that allows no references to paths or secrets.
func (e *evaluator) stringMap(attr *hclsyntax.Attribute, r useRule) map[string]string {
	texts := e.textMap(attr, r)
	if texts == nil {
		return nil
	}
	plain := make(map[string]string, len(texts))
	for key, text := range texts {
		plain[key] = text.String()
	}
	return plain
}

// keyRange returns the position of a key in a map, or that of the whole map if the key is computed.
func keyRange(attr *hclsyntax.Attribute, key string) hcl.Range {
	if object, ok := attr.Expr.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			if name, ok := syntax.LiteralKey(item.KeyExpr); ok && name == key {
				return item.KeyExpr.Range()
			}
		}
	}
	return attr.Expr.Range()
}

// textOf converts a value to a [stack.Text], in which its placeholders become references.
func textOf(value cty.Value) (stack.Text, bool) {
	s, ok := expression.StringOf(value)
	parts := strings.Split(s, expression.ReferenceMark)
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = string(stack.Literal(part))
		} else {
			parts[i] = string(stack.Ref(part).Text())
		}
	}
	return stack.Text(strings.Join(parts, "")), ok
}
