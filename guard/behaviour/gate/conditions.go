package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
	"mcpm/spec/guarding/condition"
	"mcpm/spec/printable"
)

const (
	// For one condition and one call, maxDecoded limits the bytes of arguments that are decoded, and maxSearched
	// limits the bytes that are searched to find them.
	maxDecoded  = 256 << 10
	maxSearched = 4 * frame.MaxSize
)

var (
	errTooLarge     = fmt.Errorf("it would read more than %d KiB of the arguments", maxDecoded>>10)
	errCaseMismatch = errors.New("an argument's name differs from the condition's only in letter case")
	errWrongType    = errors.New("an argument is not the object or list that the condition expects")
	errNumberRange  = errors.New("a number is out of range")
)

// compiledCondition is a condition with its parsed expression, or with the error that parsing it gave.
type compiledCondition struct {
	guarding.Condition
	test condition.Condition
	err  error
}

func compile(conditions []guarding.Condition) []compiledCondition {
	compiled := make([]compiledCondition, len(conditions))
	for i, c := range conditions {
		compiled[i].Condition = c
		compiled[i].test, compiled[i].err = condition.Parse(c.When)
	}
	return compiled
}

// matchConditions returns the conditions from the stack's guard block that are true for a call. A condition that cannot
// be evaluated counts as true.
func (g *Gate) matchConditions(call Call) (matches []Match) {
	if len(g.conditions) == 0 {
		return nil
	}
	reader := &argumentReader{arguments: call.Arguments}
	subject := condition.Call{Tool: call.Tool, Destructive: call.Destructive, Argument: reader.read}
	for _, c := range g.conditions {
		matched, err := false, c.err
		if err == nil {
			reader.decoded, reader.searched = 0, 0
			matched, err = c.test.Holds(subject)
		}
		if !matched && err == nil {
			continue
		}
		summary := printable.Line(cmp.Or(c.Reason, "it meets a condition of the stack"))
		if err != nil {
			summary += " (the condition counts as met, since " + err.Error() + ")"
		}
		matches = append(matches, Match{Rule: guarding.ConditionPrefix + c.Name, Action: c.Action, Summary: summary})
	}
	return matches
}

// argumentReader looks up a call's arguments for a condition. It counts bytes against maxDecoded and maxSearched.
type argumentReader struct {
	arguments         frame.Value
	decoded, searched int
}

// read returns the decoded argument at path, or nil if the call has none there.
func (r *argumentReader) read(path []condition.Step) (_ condition.Value, err error) {
	value := r.arguments
	for _, step := range path {
		r.searched += len(value)
		if r.searched > maxSearched {
			return nil, errTooLarge
		}
		value, err = followStep(value, step)
		if err != nil {
			return nil, err
		}
	}
	r.decoded += len(value)
	switch {
	case value == nil:
		return nil, nil
	case r.decoded > maxDecoded:
		return nil, errTooLarge
	case value.Kind() == frame.String:
		return value.Text(), nil
	}
	var decoded condition.Value
	if json.Unmarshal(value, &decoded) != nil {
		return nil, errNumberRange
	}
	return decoded, nil
}

// followStep returns the member or element of value that step selects, or nil if there is none.
func followStep(value frame.Value, step condition.Step) (frame.Value, error) {
	switch kind := value.Kind(); {
	case kind == frame.Invalid, kind == frame.Null:
		return nil, nil
	case kind == frame.Object && step.Index < 0:
		var member [1]frame.Value
		if !value.Pick([]string{step.Key}, member[:]) {
			return nil, errCaseMismatch
		}
		return member[0], nil
	case kind == frame.Array && step.Index >= 0:
		for element := range value.Elements() {
			step.Index--
			if step.Index < 0 {
				return element, nil
			}
		}
		return nil, nil
	}
	return nil, errWrongType
}
