package resource

import (
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// LockContents is everything that a lock holds.
type LockContents struct {
	Pins, Modules, Skills pinning.Set
	Captures              pinning.Captures
}

// ContentsOf returns a copy of the existing lock's contents.
func ContentsOf(current pinning.Current) LockContents {
	return LockContents{
		Pins: current.Set(), Modules: current.Modules(), Skills: current.Skills(), Captures: current.Captures(),
	}
}

// LockContents returns the contents that the lock should have.
func (d Desired) LockContents() LockContents {
	return LockContents{Pins: d.Pins, Modules: d.Modules, Skills: d.Skills, Captures: d.Captures}
}

// AsPinned returns a desired state that has only these pins, as if [Pinner.Pin] had chosen them.
func (l LockContents) AsPinned() Desired { return Desired{Pins: l.Pins, Skills: l.Skills} }

// Update returns a copy in which the selected resources have their entries from next.
func (l LockContents) Update(next LockContents, selected Selection) LockContents {
	return LockContents{
		Pins:     updateEntries(l.Pins, next.Pins, addr.Server, selected),
		Modules:  updateEntries(l.Modules, next.Modules, addr.Module, selected),
		Skills:   updateEntries(l.Skills, next.Skills, addr.Skill, selected),
		Captures: updateEntries(l.Captures, next.Captures, addr.Server, selected),
	}
}

// updateEntries returns the entries of next for the selected names, and those of old for all others.
func updateEntries[T any](old, next map[string]T, address func(string) addr.Address, selected Selection) map[string]T {
	entries := map[string]T{}
	for _, name := range sorted.Keys(old, next) {
		from := old
		if selected.Has(address(name)) {
			from = next
		}
		if entry, exists := from[name]; exists {
			entries[name] = entry
		}
	}
	return entries
}

// Addresses returns the address of each resource in the lock.
func (l LockContents) Addresses() []addr.Address {
	return slices.Concat(Addresses(addr.Module, sorted.Keys(l.Modules)), Addresses(addr.Skill, sorted.Keys(l.Skills)),
		Addresses(addr.Server, sorted.Union(sorted.Keys(l.Pins), sorted.Keys(l.Captures))))
}

// Writes returns the file writes that turn the current lock into l. With reformat, they also normalise its layout.
func (l LockContents) Writes(current pinning.Current, reformat bool) []pinning.Write {
	return current.Writes(l.Pins, l.Modules, l.Skills, l.Captures, reformat)
}

// A LockMismatch is a resource whose entry in the lock is missing or no longer needed.
type LockMismatch struct {
	Address addr.Address
	// Unused is true if the lock has a pin that the stack does not need. Otherwise the lock has no pin that fits.
	Unused bool
	// KnownLocally is true if the missing pin can be computed without a registry, as for a module in a folder.
	KnownLocally bool
}

func (m LockMismatch) String() string {
	if m.Unused {
		return "the pin of " + m.Address.String() + " is no longer used"
	}
	return m.Address.String() + " has no pin that fits"
}

// Pinning is the argument of [Pinner.Pin], which stores its result in Desired.
type Pinning struct {
	Config   config.Config
	Resolver pinning.Resolver
	Selected Selection
	Desired  *Desired
	// Failures holds the resources that got no pin. They do not stop the other resources from being pinned.
	Failures pinning.Failures
}

// LockOptions select the pins and captures that "mcpm lock" renews although they still match the stack.
type LockOptions struct {
	Vars    map[string]string
	Upgrade bool
	// Only limits the upgrade to these resources.
	Only []addr.Address
	// Probe names the servers to ask for their tools with their real secrets and grants.
	Probe []addr.Address
	// Targets limits all changes to these resources and those that they need.
	Targets []addr.Address
}

// Upgrades reports whether a resource is to get the newest version that fits.
func (o LockOptions) Upgrades(address addr.Address) bool {
	return o.Upgrade && (len(o.Only) == 0 || slices.Contains(o.Only, address))
}

// LockComparison is the argument of [Pinner.DiffLock].
type LockComparison struct {
	Workspace *workspace.Workspace
	Options   LockOptions
	Desired   Desired
	Old       LockContents
	// Selected holds the resources whose entries may change.
	Selected Selection

	Changes []change.Change
	// Uncaptured names the servers that must be asked for their tools before the lock is written.
	Uncaptured []string
	// Evidence is gathered in the first comparison, and is reused when the comparison is repeated with new captures.
	Evidence      map[string]policy.ServerEvidence
	SkillEvidence map[string]policy.SkillEvidence
}

// DamagedLockError says that a server's files in the lock cannot be used.
func DamagedLockError(server string, cause error) error {
	problem, _ := remedy.Split(cause)
	return remedy.With(fmt.Errorf("the lock of %s is damaged: %s", addr.Server(server), problem),
		"Restore %s and %s from git, or run \"mcpm lock\"; if a newer mcpm wrote it, upgrade", lock.FileName, lock.DirName)
}
