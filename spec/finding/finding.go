// Package finding is what mcpm has to say about a resource besides how it changes.
package finding

import (
	"cmp"
	"slices"

	"mcpm/spec/addr"
)

// Severity says how much a finding weighs. An error refuses the apply.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Rule identifies a kind of finding. Scripts depend on these names.
type Rule string

// The rules.
const (
	ClientNotInstalled Rule = "client-not-installed"
	DigestMismatch     Rule = "digest-mismatch"
	EntryChanged       Rule = "entry-changed"
	EntryConflict      Rule = "entry-conflict"
	EntryShared        Rule = "entry-shared"
	InterruptedApply   Rule = "interrupted-apply"
	ProgramMissing     Rule = "program-missing"
	SecretMissing      Rule = "secret-missing"
	SecretWithheld     Rule = "secret-withheld"
	SharedFile         Rule = "shared-file"
)

// Finding is one thing to know, and what to do about it.
type Finding struct {
	Rule     Rule         `json:"rule"`
	Severity Severity     `json:"severity"`
	Address  addr.Address `json:"address"`
	Message  string       `json:"message"`
	Remedy   string       `json:"remedy"`
}

// Sort puts the gravest findings last, where a terminal leaves them in sight.
func Sort(findings []Finding) {
	order := []Severity{Info, Warning, Error}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity)),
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

func (e *RefusalError) Error() string { return e.Finding.Message + "\n" + e.Finding.Remedy }

// Refusal returns the error for a finding that stops the work.
func Refusal(rule Rule, address addr.Address, message, remedy string) error {
	return &RefusalError{Finding{Rule: rule, Severity: Error, Address: address, Message: message, Remedy: remedy}}
}
