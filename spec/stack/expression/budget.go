package expression

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"mcpm/spec/diag"
)

// These limits exist because a few nested loops could exhaust any machine. Evaluation costs one step for each value
// that an expression yields, including nested values, and one step for every bytesPerStep of text.
const (
	maxSteps     = 200_000
	bytesPerStep = 64
	// numberSteps is the cost of a number, which is slow to print.
	numberSteps = 16
	// MaxItems limits the length of a list, a map or the arguments of a call.
	MaxItems      = 1000
	maxStringSize = 64 << 10
	// maxExponent limits a number's binary exponent. Printing or adding a number takes time and memory in proportion
	// to it.
	maxExponent = 128
)

// Budget limits the work of evaluating one stack. The zero value is a full budget.
type Budget struct {
	stepsUsed int
	// Overrun describes the first limit that was exceeded. Nothing is evaluated after that.
	Overrun *hcl.Diagnostic
}

// Exhausted reports whether a limit has been exceeded.
func (b *Budget) Exhausted() bool { return b.Overrun != nil }

// stop records that a limit was exceeded, unless another was exceeded before.
func (b *Budget) stop(rng hcl.Range, summary, detail string) {
	if !b.Exhausted() {
		b.Overrun = diag.At(rng, summary, detail)
	}
}

func (b *Budget) spend(steps int, rng hcl.Range) {
	b.stepsUsed += steps
	if b.stepsUsed > maxSteps && !b.Exhausted() {
		b.stop(rng, "Stack takes too much work to evaluate",
			fmt.Sprintf("The limit is %d steps. Use fewer nested for expressions, or shorter lists.", maxSteps))
	}
}

// Charge deducts the cost of a value. rng is the position of the expression that produced it.
func (b *Budget) Charge(value cty.Value, rng hcl.Range) {
	b.spend(1, rng)
	switch {
	case !value.IsKnown(), value.IsNull():
	case value.Type() == cty.String:
		b.spend(len(value.AsString())/bytesPerStep, rng)
		if len(value.AsString()) > maxStringSize {
			b.stop(rng, "String is too long", fmt.Sprintf("The limit is %d KiB. Shorten it.", maxStringSize>>10))
		}
	case value.Type() == cty.Number:
		b.spend(numberSteps, rng)
		b.checkNumber(value, rng)
	case value.CanIterateElements():
		b.chargeElements(value, rng)
	}
}

func (b *Budget) chargeElements(value cty.Value, rng hcl.Range) {
	if value.LengthInt() > MaxItems {
		b.stop(rng, "Too many items", fmt.Sprintf("A list or a map can have %d. Shorten it.", MaxItems))
	}
	for key, element := range value.Elements() {
		if b.Exhausted() {
			return
		}
		if key.Type() == cty.String {
			b.spend(len(key.AsString())/bytesPerStep, rng)
		}
		b.Charge(element, rng)
	}
}

// ChargeConversion deducts the cost of converting a value to a variable's type. Call it before the conversion,
// which compares the type of each element with that of every other.
func (b *Budget) ChargeConversion(value cty.Value, rng hcl.Range) {
	const pairsPerStep = 64
	count := 0
	for range cty.DeepValues(value) {
		count++
		b.spend(count/pairsPerStep, rng)
	}
}

func (b *Budget) checkNumber(value cty.Value, rng hcl.Range) {
	if !inRange(value) {
		b.stop(rng, "Number is out of range", "Use a number of ordinary size, and do not divide by zero.")
	}
}

// inRange reports false if value converts to a number that is too large or too small.
func inRange(value cty.Value) bool {
	value, err := convert.Convert(value, cty.Number)
	if err != nil || !value.IsKnown() || value.IsNull() {
		return true
	}
	number := value.AsBigFloat()
	exponent := number.MantExp(nil)
	return !number.IsInf() && -maxExponent <= exponent && exponent <= maxExponent
}

// metered wraps an expression, and charges its value to the budget.
type metered struct {
	hclsyntax.Expression
	budget *Budget
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.budget.Exhausted() {
		return cty.DynamicVal, nil
	}
	value, problems := m.Expression.Value(ctx)
	m.budget.Charge(value, m.Range())
	if m.budget.Exhausted() {
		return cty.DynamicVal, nil
	}
	return value, problems
}

// numeric wraps an expression that HCL may convert from a string to a number, and checks the size of that number.
// [metered] sees only the string.
type numeric struct {
	hclsyntax.Expression
	budget *Budget
}

func (n numeric) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, problems := n.Expression.Value(ctx)
	n.budget.checkNumber(value, n.Range())
	if n.budget.Exhausted() {
		return cty.DynamicVal, nil
	}
	return value, problems
}
