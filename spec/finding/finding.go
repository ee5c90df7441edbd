// Package finding is what mcpm has to say about a resource besides how it changes.
package finding

import (
	"cmp"
	"errors"
	"slices"

	"mcpm/spec/addr"
	"mcpm/spec/remedy"
)

// Severity says how much a finding weighs. An error refuses the apply.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Finding is one thing to know, and what to do about it.
type Finding struct {
	Rule     Rule         `json:"rule"`
	Severity Severity     `json:"severity"`
	Address  addr.Address `json:"address"`
	Message  string       `json:"message"`
	Remedy   string       `json:"remedy"`
	// Output is the last lines that a program wrote, where one has failed.
	Output []string `json:"output,omitempty"`
	// Waiver is set if one accepts the finding, whose severity is then info.
	Waiver *Waiver `json:"waiver,omitempty"`
}

// Waiver is why, and up to which day, a finding is accepted.
type Waiver struct {
	Until  string `json:"until"`
	Reason string `json:"reason"`
}

// Sort puts the gravest findings last, where a terminal leaves them in sight.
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

// Refuses reports whether any of the findings is an error.
func Refuses(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// RefusalError is a finding that stops the work at once.
type RefusalError struct{ Finding Finding }

func (e *RefusalError) Error() string { return e.Unwrap().Error() }

func (e *RefusalError) Unwrap() error {
	return &remedy.Error{Problem: errors.New(e.Finding.Message), Remedy: e.Finding.Remedy}
}

// Refusal returns the error for a finding that stops the work.
func Refusal(rule Rule, address addr.Address, message, advice string) error {
	return &RefusalError{Finding{Rule: rule, Severity: Error, Address: address, Message: message, Remedy: advice}}
}
