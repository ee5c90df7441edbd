package expression

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"mcpm/spec/diag"
)

// concrete wraps an expression whose value must not contain a placeholder for a path or a secret, because computing
// with the placeholder instead of the real value would give a wrong result.
type concrete struct {
	hclsyntax.Expression
	// purpose completes the error message, as "be compared" does in "secret.token cannot be compared".
	purpose string
}

func (c concrete) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, problems := c.Expression.Value(ctx)
	if ref, found := findPlaceholder(value); found {
		return cty.DynamicVal, problems.Append(diag.At(c.Range(), fmt.Sprintf("%s cannot %s", ref, c.purpose),
			fmt.Sprintf(`Its value is filled in after the stack is evaluated. `+
				`Pass it on whole, or put it in a string, as in "${%s}/more".`, ref)))
	}
	return value, problems
}

// conditional evaluates only the chosen branch. HCL's own version evaluates both to unify their types, which takes
// quadratic time and rejects c ? {a = [1]} : {b = 1}.
type conditional struct{ *hclsyntax.ConditionalExpr }

func (c conditional) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	condition, problems := c.Condition.Value(ctx)
	if problems.HasErrors() || !condition.IsKnown() {
		return cty.DynamicVal, problems
	}
	switch condition, err := convert.Convert(condition, cty.Bool); {
	case err != nil, condition.IsNull():
		return cty.DynamicVal, problems.Append(diag.At(c.Condition.Range(),
			"Condition is not true or false", `Use a bool, or a comparison such as var.name != "".`))
	case condition.True():
		return c.TrueResult.Value(ctx)
	}
	return c.FalseResult.Value(ctx)
}
