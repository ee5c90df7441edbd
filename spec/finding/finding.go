// Package finding defines the notes, warnings and errors that mcpm reports about a resource, and the rules that
// produce them.
package finding

import (
	"cmp"
	"errors"
	"slices"

	"mcpm/spec/addr"
	"mcpm/spec/remedy"
)

// Severity says how serious a finding is. An error blocks the apply.
type Severity string

// These are the severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Finding is something that the user should know about a resource, and what to do about it.
type Finding struct {
	Rule     Rule         `json:"rule"`
	Severity Severity     `json:"severity"`
	Address  addr.Address `json:"address"`
	Message  string       `json:"message"`
	Remedy   string       `json:"remedy"`
	// Lines holds the lines of the stack that Remedy says to write, if there are any.
	Lines []string `json:"lines,omitempty"`
	// Output holds supporting text: the last lines of a failed program, or the excerpts that a scan matched.
	Output []string `json:"output,omitempty"`
	// Waiver is set if a waiver accepts the finding. The severity is then [Info].
	Waiver *Waiver `json:"waiver,omitempty"`
}

// Waiver says why, and until which day, a finding is accepted.
type Waiver struct {
	Until  string `json:"until"`
	Reason string `json:"reason"`
}

// Sort puts the most serious findings last, so that they stay visible in a terminal.
func Sort(findings []Finding) {
	order := []Severity{Info, Warning, Error}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity)),
			cmp.Compare(a.Rule, b.Rule),
			addr.Compare(a.Address, b.Address),
		)
	})
}

// HasError reports whether any of the findings is an error.
func HasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// RefusalError is the error for a finding that stops the command immediately.
type RefusalError struct{ Finding Finding }

func (e *RefusalError) Error() string { return e.Unwrap().Error() }

func (e *RefusalError) Unwrap() error {
	return &remedy.Error{Problem: errors.New(e.Finding.Message), Remedy: e.Finding.Remedy}
}

// Refusal returns a [*RefusalError] for a finding that stops the command.
func Refusal(rule Rule, address addr.Address, message, advice string) error {
	return &RefusalError{Finding{Rule: rule, Severity: Error, Address: address, Message: message, Remedy: advice}}
}
