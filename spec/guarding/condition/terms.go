package condition

import (
	"cmp"
	"fmt"
	"reflect"
)

// kind is the type of a value, as a message names it.
type kind string

const (
	// unknown is the kind of an argument, until there is a call.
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

// A server may take "true" for true, or "5" for 5, so a value of another kind is never just unequal.
func mismatch(got, want Value) error {
	return fmt.Errorf("it found %s where it expects %s", kindOf(got), kindOf(want))
}

// as evaluates a term that is to be a T or null.
func as[T bool | float64 | string](t term, call Call) (result T, present bool, err error) {
	value, err := t.eval(call)
	result, present = value.(T)
	if err == nil && !present && value != nil {
		err = mismatch(value, result)
	}
	return result, present && err == nil, err
}

func truth(t term, call Call) (bool, error) {
	holds, _, err := as[bool](t, call)
	return holds, err
}

func not(t term) term {
	return term{boolean, func(call Call) (Value, error) {
		holds, err := truth(t, call)
		return !holds, err
	}}
}

// junction has the decisive value if either side has, even if the other cannot be told.
func junction(left, right term, decisive bool) term {
	return term{boolean, func(call Call) (Value, error) {
		var failure error
		for _, side := range [...]term{left, right} {
			holds, err := truth(side, call)
			if err == nil && holds == decisive {
				return decisive, nil
			}
			failure = cmp.Or(failure, err)
		}
		return !decisive, failure
	}}
}

// relation is false if either side is null.
func relation[T float64 | string](left, right term, test func(a, b T) bool) term {
	return term{boolean, func(call Call) (Value, error) {
		a, hasA, errA := as[T](left, call)
		b, hasB, errB := as[T](right, call)
		return hasA && hasB && test(a, b), cmp.Or(errA, errB)
	}}
}

func pair(left, right term, test func(a, b Value) (bool, error)) term {
	return term{boolean, func(call Call) (Value, error) {
		a, errA := left.eval(call)
		b, errB := right.eval(call)
		holds, err := test(a, b)
		return holds, cmp.Or(errA, errB, err)
	}}
}

func equal(a, b Value) (bool, error) {
	if a != nil && b != nil && kindOf(a) != kindOf(b) {
		return false, mismatch(a, b)
	}
	return reflect.DeepEqual(a, b), nil
}
