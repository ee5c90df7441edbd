package condition

import (
	"cmp"
	"fmt"
	"reflect"
)

// kind is the type of a value, in the words that messages use.
type kind string

const (
	// unknown is the kind of a tool call's argument, whose type is not known at compile time.
	unknown kind = ""
	null    kind = "null"
	boolean kind = "a bool"
	number  kind = "a number"
	text    kind = "a string"
	list    kind = "a list"
	object  kind = "an object"
)

func kindOf(value Value) kind {
	switch value.(type) {
	case nil:
		return null
	case bool:
		return boolean
	case float64:
		return number
	case string:
		return text
	case []Value:
		return list
	}
	return object
}

// term is a compiled expression.
type term struct {
	kind kind
	eval func(Call) (Value, error)
}

// mismatchError returns the error for values of different kinds. Such values are not simply unequal, because a
// server may treat "true" as true, or "5" as 5.
func mismatchError(got, want Value) error {
	return fmt.Errorf("it found %s where it expects %s", kindOf(got), kindOf(want))
}

// evalAs evaluates a term whose value must be a T or null. present is false for null.
func evalAs[T bool | float64 | string](t term, call Call) (result T, present bool, err error) {
	value, err := t.eval(call)
	result, present = value.(T)
	if err == nil && !present && value != nil {
		err = mismatchError(value, result)
	}
	return result, present && err == nil, err
}

func evalBool(t term, call Call) (bool, error) {
	holds, _, err := evalAs[bool](t, call)
	return holds, err
}

func not(t term) term {
	return term{boolean, func(call Call) (Value, error) {
		holds, err := evalBool(t, call)
		return !holds, err
	}}
}

// andOr implements && (decisive is false) and || (decisive is true). If either side has the decisive value, so does
// the result, even if the other side has an error.
func andOr(left, right term, decisive bool) term {
	return term{boolean, func(call Call) (Value, error) {
		var firstErr error
		for _, side := range [...]term{left, right} {
			holds, err := evalBool(side, call)
			if err == nil && holds == decisive {
				return decisive, nil
			}
			firstErr = cmp.Or(firstErr, err)
		}
		return !decisive, firstErr
	}}
}

// typedComparison returns a term that applies test to both sides, which must be of type T. The term is false if
// either side is null.
func typedComparison[T float64 | string](left, right term, test func(a, b T) bool) term {
	return term{boolean, func(call Call) (Value, error) {
		a, hasA, errA := evalAs[T](left, call)
		b, hasB, errB := evalAs[T](right, call)
		return hasA && hasB && test(a, b), cmp.Or(errA, errB)
	}}
}

func comparison(left, right term, test func(a, b Value) (bool, error)) term {
	return term{boolean, func(call Call) (Value, error) {
		a, errA := left.eval(call)
		b, errB := right.eval(call)
		holds, err := test(a, b)
		return holds, cmp.Or(errA, errB, err)
	}}
}

func equal(a, b Value) (bool, error) {
	if a != nil && b != nil && kindOf(a) != kindOf(b) {
		return false, mismatchError(a, b)
	}
	return reflect.DeepEqual(a, b), nil
}
