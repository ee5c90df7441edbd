package stack

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"mcpm/spec/diag"
)

// A few nested loops can ask for more than any machine has, so evaluation is
// paid for as it goes: a step for each value that an expression yields, nested
// ones included, and a step for every bytesPerStep of text.
const (
	maxSteps     = 200_000
	bytesPerStep = 64
	// numberSteps is the price of a number, which is slow to print.
	numberSteps = 16
	maxItems    = 1000
	maxString   = 64 << 10
	// maxExponent is binary. To print or add a number takes time and memory in
	// proportion to its exponent.
	maxExponent = 128
	// maxComparisons bounds the names that are searched for suggestions.
	maxComparisons = 20_000
)

// budget is what is left to one stack.
type budget struct {
	steps, comparisons int
	// overrun is the first limit that was passed. Nothing is evaluated after it.
	overrun *hcl.Diagnostic
}

func (b *budget) spent() bool { return b.overrun != nil }

func (b *budget) stop(place hcl.Range, summary, detail string) {
	if !b.spent() {
		b.overrun = diag.At(place, summary, detail)
	}
}

func (b *budget) spend(steps int, place hcl.Range) {
	b.steps -= steps
	if b.steps < 0 && !b.spent() {
		b.stop(place, "Stack takes too much work to evaluate",
			fmt.Sprintf("The limit is %d steps. Use fewer nested for expressions, or shorter lists.", maxSteps))
	}
}

// charge pays for the value of the expression at place.
func (b *budget) charge(value cty.Value, place hcl.Range) {
	b.spend(1, place)
	switch {
	case !value.IsKnown(), value.IsNull():
	case value.Type() == cty.String:
		b.spend(len(value.AsString())/bytesPerStep, place)
		if len(value.AsString()) > maxString {
			b.stop(place, "String is too long", fmt.Sprintf("The limit is %d KiB. Shorten it.", maxString>>10))
		}
	case value.Type() == cty.Number:
		b.spend(numberSteps, place)
		b.checkNumber(value, place)
	case value.CanIterateElements():
		b.chargeElements(value, place)
	}
}

func (b *budget) chargeElements(value cty.Value, place hcl.Range) {
	if value.LengthInt() > maxItems {
		b.stop(place, "Too many items", fmt.Sprintf("A list or a map can have %d. Shorten it.", maxItems))
	}
	for key, element := range value.Elements() {
		if b.spent() {
			return
		}
		if key.Type() == cty.String {
			b.spend(len(key.AsString())/bytesPerStep, place)
		}
		b.charge(element, place)
	}
}

// chargeConversion pays in advance for converting a value to a variable's
// type, which compares the type of each element with that of every other.
func (b *budget) chargeConversion(value cty.Value, place hcl.Range) {
	const pairsPerStep = 64
	count := 0
	for range cty.DeepValues(value) {
		count++
		b.spend(count/pairsPerStep, place)
	}
}

func (b *budget) checkNumber(value cty.Value, place hcl.Range) {
	if !inRange(value) {
		b.stop(place, "Number is out of range", "Use a number of ordinary size, and do not divide by zero.")
	}
}

// inRange reports whether a value, if it can be read as a number, is of ordinary size.
func inRange(value cty.Value) bool {
	value, err := convert.Convert(value, cty.Number)
	if err != nil || !value.IsKnown() || value.IsNull() {
		return true
	}
	number := value.AsBigFloat()
	exponent := number.MantExp(nil)
	return !number.IsInf() && -maxExponent <= exponent && exponent <= maxExponent
}

// metered is an expression that pays for its value.
type metered struct {
	hclsyntax.Expression
	budget *budget
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.budget.spent() {
		return cty.DynamicVal, nil
	}
	value, problems := m.Expression.Value(ctx)
	m.budget.charge(value, m.Range())
	if m.budget.spent() {
		return cty.DynamicVal, nil
	}
	return value, problems
}

// numeric is an expression that HCL may convert from a string to a number,
// where [metered] would not see its size.
type numeric struct {
	hclsyntax.Expression
	budget *budget
}

func (n numeric) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, problems := n.Expression.Value(ctx)
	n.budget.checkNumber(value, n.Range())
	if n.budget.spent() {
		return cty.DynamicVal, nil
	}
	return value, problems
}
