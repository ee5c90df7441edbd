// Package resource defines what a kind of resource must do to take part in a plan.
//
// Each kind is a package below this one, and implements [Kind]. A kind that needs more also implements one of the
// optional interfaces in this file. Kinds never import each other: they share only the types of this package.
//
// A plan runs in four steps. Each step calls every kind before the next step begins:
//
//  1. Declare works out the desired state from the stack and the lock. It does no I/O.
//  2. Bind fills in what depends on the checkout and the machine, such as paths and programs.
//  3. Observe reads what the machine has now.
//  4. Diff compares the two. It does no I/O.
package resource

import (
	"context"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
)

// A Kind is one type of resource. Each plan makes its own Kind values, so a Kind can keep what it observes in its
// fields.
type Kind interface {
	// Declare adds the kind's resources to the desired record, and lists them in Declared. Paths stay references such
	// as ${path.home}.
	Declare(d *Declaration)
	// Bind fills in the references and whatever else differs between machines.
	Bind(b *Binding)
	// Diff adds the kind's changes to the plan, and its resources to the next applied record.
	Diff(c *Comparison)

	// List returns the kind's resources in a record.
	List(record state.Record) []Instance
	// Needs returns the resources that --target must select along with the given resource, which may be of any kind.
	Needs(selected addr.Address, t Targeting) []addr.Address
	// Baseline returns, as text, the state that a change starts from. A saved plan is stale once this text differs.
	// Saved plans store its digest, so the text for a given state must never change.
	Baseline(c change.Change, observed Observed) string
	// NewObject returns an empty value of the kind's object type, for decoding a stored change.
	NewObject() change.Object
}

// An Observer is a [Kind] that must read more than the applied record before it can compute its changes.
// A review observes nothing, so an Observer must also be a [Reviewer].
type Observer interface {
	Observe(ctx context.Context, o *Observation) error
}

// A Pinner is a [Kind] whose resources have entries in the lock.
type Pinner interface {
	// CheckLock lists the ways in which the lock does not match the stack. It uses no network.
	CheckLock(cfg config.Config, resolver pinning.Resolver) []LockMismatch
	// Pin gives each selected resource a pin, and asks a registry only where the lock has none that fits.
	Pin(ctx context.Context, p *Pinning)
	// DiffLock adds the changes that "mcpm lock" would make.
	DiffLock(ctx context.Context, l *LockComparison) error
}

// A Reviewer is a [Kind] that needs different checks for a pull request. A review calls Review instead of Diff.
type Reviewer interface {
	Review(ctx context.Context, r *Review) error
}

// A Widener is a [Kind] that limits what servers can do. A rollback does not call Diff, so it calls Wider to warn
// about the permissions that it restores.
type Widener interface {
	// Wider lists the permissions that the named resource gains between the two records.
	Wider(before, after state.Record, name string) []string
}

// A Resumer is a [Kind] that must check or complete the desired state of a saved plan before the plan is applied.
type Resumer interface {
	Resume(ws *workspace.Workspace, saved *Desired) error
}

// A StatusReporter is a [Kind] that appears in "mcpm status", or affects the resources that do.
type StatusReporter interface {
	ReportStatus(s *Status) error
}

// An Instance is one resource, either in a stack or in a record.
type Instance struct {
	Address addr.Address `json:"address"`
	// Object is nil for a resource that is only declared.
	Object change.Object `json:"values"`
	// Parent is set for a client's entry, and is the entry's server. Targeting either resource selects both.
	Parent addr.Address `json:"-"`
	// Uses lists the resources that affect how this resource starts, such as a server's secrets.
	Uses []addr.Address `json:"-"`
	// Version is the version that an applied resource has, if it has one.
	Version string `json:"-"`
	// Disabled is true if the stack or the user switches the resource off.
	Disabled bool `json:"-"`
	// Upgradable is true if "mcpm lock --upgrade" accepts the resource's address.
	Upgradable bool `json:"-"`
}
