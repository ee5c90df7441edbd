package attribute

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
	"mcpm/spec/stack/expression"
	"mcpm/spec/syntax"
)

// The methods in this file evaluate an attribute to a Go value. Each returns the zero value if the attribute is
// nil, or if it has an error, which the method reports.

// Value evaluates an attribute of any type.
func (r *Reader) Value(attr *hclsyntax.Attribute, rule Rule) (value cty.Value, ok bool) {
	if attr == nil || r.TooManyProblems() {
		return cty.NilVal, false
	}
	value, problems := expression.Evaluate(attr.Expr, r.Texts[attr.SrcRange.Filename], r.NewScope(rule), &r.Budget)
	r.Report(problems...)
	known := value.IsWhollyKnown()
	// An unknown value usually follows from an earlier problem. If there was none, it must still be reported.
	if !known && len(r.Problems) == 0 && !r.AllowUnknown && !r.Budget.Exhausted() {
		r.Fail(attr.Expr.Range(), attr.Name+" has no definite value", "Check that no function is given null.")
	}
	return value, known && !problems.HasErrors()
}

// FailWrongType reports that an attribute must be what expected describes, such as "a date", and shows an example.
func (r *Reader) FailWrongType(attr *hclsyntax.Attribute, expected, example string) {
	r.Fail(attr.Expr.Range(), fmt.Sprintf("%s must be %s", attr.Name, expected),
		fmt.Sprintf("Write it as in %s = %s.", attr.Name, example))
}

// Bool evaluates true or false, in which no reference is allowed.
func (r *Reader) Bool(attr *hclsyntax.Attribute) bool { return r.BoolWithRule(attr, Allow()) }

// BoolWithRule is like [Reader.Bool], but allows the references that rule allows.
func (r *Reader) BoolWithRule(attr *hclsyntax.Attribute, rule Rule) bool {
	value, ok := r.Value(attr, rule)
	if !ok {
		return false
	}
	value, err := convert.Convert(value, cty.Bool)
	if err != nil || value.IsNull() {
		r.FailWrongType(attr, "true or false", "false")
		return false
	}
	return value.True()
}

// String evaluates a string that may not contain references.
func (r *Reader) String(attr *hclsyntax.Attribute) (s string, ok bool) {
	return r.StringWithRule(attr, Allow())
}

// StringWithRule is like [Reader.String], but takes a rule so that the caller can say why references are forbidden.
func (r *Reader) StringWithRule(attr *hclsyntax.Attribute, rule Rule) (s string, ok bool) {
	value, ok := r.Value(attr, rule)
	if !ok {
		return "", false
	}
	if value.IsNull() || value.Type() != cty.String {
		r.FailWrongType(attr, "a string", `"...", with quotes`)
		return "", false
	}
	return value.AsString(), true
}

// Choice evaluates an attribute that must be one of a fixed set of words. It returns fallback if the attribute is nil
// or invalid.
func Choice[T ~string](r *Reader, attr *hclsyntax.Attribute, fallback T, choices ...T) T {
	word, ok := r.String(attr)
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
	r.Fail(attr.Expr.Range(), fmt.Sprintf("Unknown %s %q", attr.Name, word), diag.OneOf(word, words))
	return fallback
}

// WholeNumber evaluates a number from lowest to highest. The error for any other value shows example.
func (r *Reader) WholeNumber(attr *hclsyntax.Attribute, lowest, highest, example int64) int {
	value, ok := r.Value(attr, Allow())
	if !ok {
		return 0
	}
	if !value.IsNull() && value.Type() == cty.Number {
		if number, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact && number >= lowest && number <= highest {
			return int(number)
		}
	}
	r.FailWrongType(attr, fmt.Sprintf("a whole number from %d to %d", lowest, highest), fmt.Sprint(example))
	return 0
}

// Date evaluates a date to the start of that day in UTC.
func (r *Reader) Date(attr *hclsyntax.Attribute) time.Time {
	text, ok := r.String(attr)
	day, err := time.Parse(time.DateOnly, text)
	if ok && err != nil {
		r.FailWrongType(attr, "a date", `"2027-01-15", with the year first`)
	}
	return day
}

// Path evaluates the path of a file or folder. Null gives an empty path.
func (r *Reader) Path(attr *hclsyntax.Attribute, rule Rule) stack.Text {
	value, ok := r.Value(attr, rule)
	if !ok || value.IsNull() {
		return ""
	}
	path, ok := TextOf(value)
	if !ok || path == "" {
		r.FailWrongType(attr, "a path", `"${path.root}/tools"`)
	}
	r.CheckTilde(attr, path)
	return path
}

// CheckTilde reports a path that starts with ~, which only a shell would expand.
func (r *Reader) CheckTilde(attr *hclsyntax.Attribute, path stack.Text) {
	if path == "~" || strings.HasPrefix(string(path), "~/") || strings.HasPrefix(string(path), `~\`) {
		r.Fail(attr.Expr.Range(), "~ is not expanded", "Only a shell does that. Write ${path.home} instead.")
	}
}

// Command evaluates a program and its arguments.
func (r *Reader) Command(attr *hclsyntax.Attribute, rule Rule) []stack.Text {
	command, ok := r.TextList(attr, rule)
	if !ok {
		return nil
	}
	if len(command) == 0 || command[0] == "" {
		r.Fail(attr.Expr.Range(), "command names no program",
			`Write the program and then its arguments, as in ["node", "server.js"].`)
		return nil
	}
	r.CheckTilde(attr, command[0])
	return command
}

// TextList evaluates a list of strings. Null gives an empty list.
func (r *Reader) TextList(attr *hclsyntax.Attribute, rule Rule) (texts []stack.Text, ok bool) {
	value, ok := r.Value(attr, rule)
	if !ok || value.IsNull() {
		return nil, ok
	}
	if !expression.IsList(value) {
		r.FailWrongType(attr, "a list of strings", `["one", "two"], a string for each word`)
		return nil, false
	}
	for _, element := range value.Elements() {
		text, ok := TextOf(element)
		if !ok {
			r.Fail(attr.Expr.Range(), fmt.Sprintf("Item %d of %s is not a string", len(texts)+1, attr.Name),
				"Give a string, a number or a bool. To put one list into another, use concat() or flatten().")
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

// TextMap evaluates a map of strings, and omits the keys whose value is null.
func (r *Reader) TextMap(attr *hclsyntax.Attribute, rule Rule) map[string]stack.Text {
	value, ok := r.Value(attr, rule)
	if !ok || value.IsNull() {
		return nil
	}
	if !expression.IsMap(value) {
		r.FailWrongType(attr, "a map of strings", `{ NAME = "value" }`)
		return nil
	}
	texts := map[string]stack.Text{}
	for key, element := range value.Elements() {
		if text, ok := TextOf(element); ok {
			texts[key.AsString()] = text
		} else if !element.IsNull() {
			r.Fail(KeyRange(attr, key.AsString()), fmt.Sprintf("%q in %s is not a string", key.AsString(), attr.Name),
				"Give a string, a number or a bool. To make a string of a list, use join().")
		}
	}
	if len(texts) == 0 {
		return nil
	}
	return texts
}

// StringMap is like TextMap, for a rule that allows no references to paths or secrets.
func (r *Reader) StringMap(attr *hclsyntax.Attribute, rule Rule) map[string]string {
	texts := r.TextMap(attr, rule)
	if texts == nil {
		return nil
	}
	plain := make(map[string]string, len(texts))
	for key, text := range texts {
		plain[key] = text.String()
	}
	return plain
}

// KeyRange returns the position of a key in a map, or that of the whole map if the key is computed.
func KeyRange(attr *hclsyntax.Attribute, key string) hcl.Range {
	if object, ok := attr.Expr.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			if name, ok := syntax.LiteralKey(item.KeyExpr); ok && name == key {
				return item.KeyExpr.Range()
			}
		}
	}
	return attr.Expr.Range()
}

// TextOf converts a string, a number or a bool to a [stack.Text]. The placeholders that stood for paths and secrets
// during evaluation become references such as ${path.root}.
func TextOf(value cty.Value) (stack.Text, bool) {
	s, ok := expression.StringOf(value)
	parts := strings.Split(s, expression.ReferenceMark)
	// The marks enclose each reference, so literal parts and references alternate.
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = string(stack.Literal(part))
		} else {
			parts[i] = string(stack.Ref(part).Text())
		}
	}
	return stack.Text(strings.Join(parts, "")), ok
}
