// Package attribute evaluates the attributes of a stack's blocks to Go values, and collects the problems that it finds.
// It knows no kind of block.
package attribute

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/diag"
	"mcpm/spec/stack/expression"
	"mcpm/spec/syntax"
)

// Reader evaluates the attributes of one stack. It continues after a problem in order to find more.
type Reader struct {
	// Texts holds the text of each file by name.
	Texts map[string][]byte
	// NewScope returns the scope that resolves the references of an attribute with the given rule.
	NewScope func(Rule) expression.Scope
	// AllowUnknown is true if an unknown value is not a problem, as when a module is checked without its inputs.
	AllowUnknown bool

	// Budget limits the work of all the evaluations together.
	Budget   expression.Budget
	Problems hcl.Diagnostics
}

// Fail records one problem. See [diag.At].
func (r *Reader) Fail(rng hcl.Range, summary, detail string) {
	r.Report(diag.At(rng, summary, detail))
}

// Report records problems. It skips duplicates, which a for expression can produce.
func (r *Reader) Report(problems ...*hcl.Diagnostic) {
	for _, problem := range problems {
		isDuplicate := func(other *hcl.Diagnostic) bool {
			return other.Summary == problem.Summary && other.Subject != nil && problem.Subject != nil &&
				*other.Subject == *problem.Subject
		}
		if r.TooManyProblems() || slices.ContainsFunc(r.Problems, isDuplicate) {
			continue
		}
		// The first problem past the limit is replaced with a note that the list is incomplete.
		if len(r.Problems) == syntax.MaxProblems {
			problem = &hcl.Diagnostic{
				Severity: hcl.DiagError,
				Summary:  "Too many problems",
				Detail: fmt.Sprintf("Only %d are listed. Correct those, then run \"mcpm validate\" for the rest.",
					syntax.MaxProblems),
			}
		}
		r.Problems = append(r.Problems, problem)
	}
}

// TooManyProblems reports whether the reader has stopped looking for more problems.
func (r *Reader) TooManyProblems() bool { return len(r.Problems) > syntax.MaxProblems }
