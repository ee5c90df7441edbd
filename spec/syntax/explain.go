package syntax

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/diag"
)

// MaxProblems is the largest number of problems that are reported for one stack.
const MaxProblems = 100

// unclosedString is HCL's summary for a string without its closing quote.
const unclosedString = "Invalid multi-line string"

// rootCauses drops the parser's errors that merely follow from an earlier one. It keeps only the first error on
// each line, and none after an unclosed string, which reverses the meaning of every later quote.
func rootCauses(problems hcl.Diagnostics) hcl.Diagnostics {
	slices.SortStableFunc(problems, func(a, b *hcl.Diagnostic) int {
		return cmp.Compare(a.Subject.Start.Line, b.Subject.Start.Line)
	})
	if i := slices.IndexFunc(problems, func(p *hcl.Diagnostic) bool { return p.Summary == unclosedString }); i >= 0 {
		problems = problems[:i+1]
	}
	problems = slices.CompactFunc(problems, func(a, b *hcl.Diagnostic) bool {
		return a.Subject.Start.Line == b.Subject.Start.Line
	})
	return problems[:min(len(problems), MaxProblems)]
}

// Explain returns the diagnostics, with advice added to those that HCL produced.
func Explain(problems hcl.Diagnostics) hcl.Diagnostics {
	explained := make(hcl.Diagnostics, len(problems))
	for i, problem := range problems {
		explained[i] = problem
		if !diag.HasRemedy(problem) {
			summary, detail := explain(problem.Summary, problem.Detail)
			explained[i] = diag.At(*problem.Subject, summary, detail)
		}
	}
	return explained
}

// explain returns a new summary and detail for one of HCL's errors. The detail ends with advice.
func explain(summary, detail string) (string, string) {
	switch {
	case strings.Contains(detail, "Curly quotes"):
		return "Curly quotes", `Word processors and chat programs put these in. Replace them with straight quotes (").`
	case strings.HasPrefix(detail, "Single quotes"):
		return "Single quotes", `Write strings in double quotes (").`
	case summary == unclosedString:
		return "Unclosed string", `A quoted string ends on the line where it starts. ` +
			`Add the closing quote, or write a line break as \n.`
	case summary == "Invalid escape sequence":
		return summary, `A backslash starts an escape such as \n. In a Windows path, write \\ or / instead.`
	case summary == "Extra characters after interpolation expression":
		return summary, "${...} holds one expression, such as var.NAME or secret.NAME. For a literal ${, write $${."
	}
	return summary, detail + " " + adviceFor(summary)
}

func adviceFor(summary string) string {
	switch summary {
	case "Invalid character":
		return "Retype or delete it."
	case "Invalid character encoding":
		return "Save the file as UTF-8."
	case "Attribute redefined":
		return "Keep one of the two."
	case "Argument or block definition required", "Invalid argument name", "Invalid block definition":
		return `Write NAME = VALUE for an attribute and KIND "NAME" { ... } for a block.`
	case "Invalid single-argument block definition", "Argument definition required", "Missing newline after argument":
		return "Put each attribute on a line of its own, with no comma after it and its text in quotes."
	case "Missing item separator", "Missing attribute separator", "Missing argument separator":
		return "Add the comma, or the closing bracket."
	case "Unclosed configuration block", "Unclosed configuration body":
		return "Add the closing }."
	case "Invalid expression", "Missing expression":
		return `Write a value here, such as "text", true or ["a", "b"].`
	case "Invalid index", "Unsupported attribute", "Missing map element":
		return "Use an index or a key that the value has."
	case "Invalid template interpolation value":
		return "Interpolate a string, a number or a bool; join() makes a string of a list."
	case "Invalid function argument", "Not enough function arguments", "Too many function arguments",
		"Error in function call":
		return "Correct the arguments of the call."
	}
	return "Correct the marked text."
}
