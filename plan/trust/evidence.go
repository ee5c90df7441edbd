// Package trust holds the evidence about a pinned server, and computes a score from it.
//
// Everything here is a pure function of [Evidence] and the time. Package supply gathers the evidence, and package
// policy checks it.
package trust

import (
	"time"

	"mcpm/providers/advisories"
	"mcpm/providers/registry"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Evidence is all that is known about one pin.
type Evidence struct {
	Pin lock.Pin `json:"-"`
	// Remote is true if the pin is a URL, and so has no package.
	Remote bool `json:"remote,omitempty"`
	Tree   Tree `json:"tree"`
	// Offer lists the suspicious parts of the locked entry in the MCP registry.
	Offer Offer `json:"offer,omitzero"`

	// Private names the packages that OSV was not asked about.
	Private []string `json:"private,omitempty"`

	// These are the latest answers of OSV, the package registry, the MCP registry and Sigstore.
	Advisories    Answer[[]advisories.Advisory] `json:"advisories"`
	PackageStatus Answer[PackageStatus]         `json:"listings"`
	Entry         Answer[Entry]                 `json:"entry"`
	Proof         Answer[Proof]                 `json:"proof"`
}

// Proof is the result of verifying a pin's provenance. The Sigstore bundles come from the lock if it names a
// builder, and otherwise from the registry.
type Proof struct {
	// Problem says why the bundles are invalid. It is empty if they are valid.
	Problem string `json:"problem,omitempty"`
	// SignedAt is the time of the signature, which proves that the package existed by then.
	SignedAt time.Time `json:"signed,omitzero"`
	// Live is the provenance that the registry now offers for an unverified pin, or zero if it offers none. For a
	// verified pin, it is set only if this machine does not know the authority behind the locked bundles.
	Live lock.Provenance `json:"live,omitzero"`
}

// Answer is the latest reply from a service.
type Answer[T any] struct {
	Value T         `json:"value,omitzero"`
	At    time.Time `json:"at,omitzero"`
	// Unchecked says why there is no current answer. Value may then be out of date.
	Unchecked string `json:"-"`
	// Inapplicable is true if the question does not apply to the pin.
	Inapplicable bool `json:"inapplicable,omitempty"`
}

// Checked reports whether the value is current.
func (a Answer[T]) Checked() bool { return a.Unchecked == "" && !a.Inapplicable }

// Tree summarizes a locked dependency tree. Each package is written as its name, a space and its version.
type Tree struct {
	Packages int `json:"packages"`
	// Top is the server's own package.
	Top Release `json:"top"`
	// Newest holds the few most recently released dependencies, newest first.
	Newest []Release `json:"newest,omitempty"`
	// Scripts lists the packages that have an install script.
	Scripts    []string    `json:"scripts,omitempty"`
	LookAlikes []LookAlike `json:"look_alikes,omitempty"`
	// ServerName is the MCP registry name that the top package declares for itself.
	ServerName string `json:"server_name,omitempty"`
}

// Release records when a package was published. At is zero if the time is unknown.
type Release struct {
	Package string    `json:"package"`
	At      time.Time `json:"at,omitzero"`
}

// MayBeYoungerThan reports whether the release may be younger than age. A release with an unknown or future time
// counts as younger.
func (r Release) MayBeYoungerThan(age time.Duration, now time.Time) bool {
	return age > 0 && (r.At.IsZero() || now.Sub(r.At) < age)
}

// LookAlike is a package whose name could be mistaken for a well-known name.
type LookAlike struct {
	Name      string `json:"name"`
	Resembles string `json:"like"`
}

// Offer lists the suspicious parts of an entry in the MCP registry.
type Offer struct {
	Hazards []registry.Hazard `json:"hazards,omitempty"`
	// Injection is set if the entry's text gives instructions to a model. It describes the text in a phrase that can
	// follow "text that ...".
	Injection string `json:"injection,omitempty"`
}

// PackageStatus holds the problems that a package registry, such as npm, currently shows for the packages of a tree.
type PackageStatus struct {
	Mismatches []source.DigestError `json:"mismatches,omitempty"`
	// Differences lists the packages that the lock and the registry describe differently.
	Differences []string     `json:"differences,omitempty"`
	Withdrawn   []Withdrawal `json:"withdrawn,omitempty"`
	// Injection is as in [Offer], for the top package's description.
	Injection string `json:"injection,omitempty"`
}

// Entry describes how an entry in the MCP registry has changed since it was locked.
type Entry struct {
	// Withdrawn has one element if the entry is deprecated or deleted.
	Withdrawn []Withdrawal `json:"withdrawn,omitempty"`
	// NewTarget is the package or URL that the entry now leads to, if that differs from the locked one.
	NewTarget string `json:"moved,omitempty"`
	// Edited is true if any other field that mcpm uses has changed.
	Edited bool `json:"edited,omitempty"`
}

// Withdrawal is a release that its publisher or a moderator has taken back.
type Withdrawal struct {
	Package string `json:"package"`
	// Kind is "deprecated", "yanked" or "deleted".
	Kind   string `json:"how"`
	Notice string `json:"notice,omitempty"`
}

// Verified reports whether the lock names a builder and the Sigstore bundles confirm that builder.
func (e Evidence) Verified() bool {
	proof := e.Proof.Value
	return e.Pin.Provenance.State == lock.Verified && e.Proof.Checked() && proof.Problem == "" && proof.Live.State == ""
}

// TopRelease returns the release of the server's own package. If the registry gives no time, the time of the verified
// signature is used. An image is also at least as old as its date in the lock.
func (e Evidence) TopRelease() Release {
	top := e.Tree.Top
	if top.At.IsZero() && e.Verified() {
		top.At = e.Proof.Value.SignedAt
	}
	if seen := e.Pin.Released; e.Pin.HasNoRegistryDate() && !seen.IsZero() && (top.At.IsZero() || seen.Before(top.At)) {
		top.At = seen
	}
	// A skill's lock has no list of releases, so the date in its pin is used while its source cannot be reached.
	if top.At.IsZero() && e.Pin.IsSkill() && !e.PackageStatus.Checked() {
		top.At = e.Pin.Released
	}
	return top
}

// Complete reports whether every question that applies has a current answer.
func (e Evidence) Complete() bool {
	return e.Advisories.Unchecked+e.PackageStatus.Unchecked+e.Entry.Unchecked+e.Proof.Unchecked == ""
}
