// Package trust holds what is known about a pinned server, and scores it.
//
// Everything here is a pure function of [Evidence] and the time. Gathering the
// evidence is the job of package supply, and judging it that of package policy.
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
	// Remote says that the pin leads to a URL, and so has no bytes.
	Remote bool `json:"remote,omitempty"`
	Tree   Tree `json:"tree"`
	// Offer is what the MCP registry's locked entry says against itself.
	Offer Offer `json:"offer,omitzero"`

	// Private names the packages that OSV was not asked about.
	Private []string `json:"private,omitempty"`

	Advisories Answer[[]advisories.Advisory] `json:"advisories"`
	Listings   Answer[Listings]              `json:"listings"`
	Entry      Answer[Entry]                 `json:"entry"`
	Proof      Answer[Proof]                 `json:"proof"`
}

// Proof is what came of checking the lock's word about the builder: its own
// bundles if it names one, and else the registry's.
type Proof struct {
	// Problem is why the bundles do not hold, if they do not.
	Problem string `json:"problem,omitempty"`
	// Signed is a time by which the verified bytes existed.
	Signed time.Time `json:"signed,omitzero"`
	// Live is what the registry says today of a pin that is not verified; zero if it says nothing.
	Live lock.Provenance `json:"live,omitzero"`
}

// Answer is what a service said when it last could be asked.
type Answer[T any] struct {
	Value T         `json:"value,omitzero"`
	At    time.Time `json:"at,omitzero"`
	// Unchecked is why there is no current answer. Value may then be an old one.
	Unchecked string `json:"-"`
	// Inapplicable says that there was nothing to ask.
	Inapplicable bool `json:"inapplicable,omitempty"`
}

// Checked reports whether the value is current.
func (a Answer[T]) Checked() bool { return a.Unchecked == "" && !a.Inapplicable }

// Tree sums up a locked tree. Each package is written as its name, a space and its version.
type Tree struct {
	Packages int     `json:"packages"`
	Top      Release `json:"top"`
	// Newest holds the youngest few dependencies, the youngest first.
	Newest     []Release   `json:"newest,omitempty"`
	Scripts    []string    `json:"scripts,omitempty"`
	LookAlikes []LookAlike `json:"look_alikes,omitempty"`
	// ServerName is the name in the MCP registry that the top package gives itself.
	ServerName string `json:"server_name,omitempty"`
}

// Release is when a package was published; zero if nobody says.
type Release struct {
	Package string    `json:"package"`
	At      time.Time `json:"at,omitzero"`
}

// Younger reports whether the release is not known to be as old as age. A time
// that is unknown or in the future proves no age at all.
func (r Release) Younger(age time.Duration, now time.Time) bool {
	return age > 0 && (r.At.IsZero() || now.Sub(r.At) < age)
}

// LookAlike is a package whose name could be taken for a well-known one.
type LookAlike struct {
	Name string `json:"name"`
	Like string `json:"like"`
}

// Offer is what is suspect in an MCP registry's entry.
type Offer struct {
	Hazards []registry.Hazard `json:"hazards,omitempty"`
	// Injection completes "It ...", if its text is addressed to a model.
	Injection string `json:"injection,omitempty"`
}

// Listings is what a package registry has against a tree today.
type Listings struct {
	Mismatches []source.DigestError `json:"mismatches,omitempty"`
	// Differences says where the lock describes a package otherwise than the registry.
	Differences []string     `json:"differences,omitempty"`
	Withdrawn   []Withdrawal `json:"withdrawn,omitempty"`
	// Injection is as in [Offer], for the top package's description.
	Injection string `json:"injection,omitempty"`
}

// Entry is what the MCP registry says today about the entry that was locked.
type Entry struct {
	// Withdrawn has one element if the entry is deprecated or deleted.
	Withdrawn []Withdrawal `json:"withdrawn,omitempty"`
	// Moved is what the entry leads to now, if that is not what was locked.
	Moved string `json:"moved,omitempty"`
	// Edited says that anything else which mcpm takes from it has changed.
	Edited bool `json:"edited,omitempty"`
}

// Withdrawal is a release that its publisher or a moderator has taken back.
type Withdrawal struct {
	Package string `json:"package"`
	// How is "deprecated", "yanked" or "deleted".
	How    string `json:"how"`
	Notice string `json:"notice,omitempty"`
}

// Verified reports whether the lock names a builder and its bundles have been seen to bear that out.
func (e Evidence) Verified() bool {
	return e.Pin.Provenance.State == lock.Verified && e.Proof.Checked() && e.Proof.Value.Problem == ""
}

// Top is the server's own release. Where the registry gives no time, as for an
// image, that of its verified signature stands in.
func (e Evidence) Top() Release {
	top := e.Tree.Top
	if top.At.IsZero() && e.Verified() {
		top.At = e.Proof.Value.Signed
	}
	return top
}

// Complete reports whether every question that applies has a current answer.
func (e Evidence) Complete() bool {
	return e.Advisories.Unchecked+e.Listings.Unchecked+e.Entry.Unchecked+e.Proof.Unchecked == ""
}
