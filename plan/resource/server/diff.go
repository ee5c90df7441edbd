package server

import (
	"slices"
	"time"

	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/policy"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/providers/store"
	"mcpm/spec/addr"
	"mcpm/spec/sorted"
)

// Diff compares the servers with the applied ones, the lock and the store.
func (k *Kind) Diff(c *resource.Comparison) {
	names := sorted.Union(sorted.Keys(c.Desired.Record.Servers, c.Observed.Applied.Servers), sorted.Keys(c.NextLock.Pins),
		sorted.Keys(c.NextLock.Captures))
	for _, name := range names {
		if c.Selected.Has(addr.Server(name)) {
			k.diff(c, name)
		} else if server, applied := c.Observed.Applied.Servers[name]; applied {
			c.Result.Record.Servers[name] = server
		}
	}
}

// diff updates one server in the next record and the next lock, and adds its change if there is one.
func (k *Kind) diff(c *resource.Comparison, name string) {
	desired, isDesired := c.Desired.Record.Servers[name]
	applied, isApplied := c.Observed.Applied.Servers[name]
	if isDesired {
		c.Result.Record.Servers[name] = desired
	}
	oldPin, hadPin := c.NextLock.Pins[name]
	_, hadCapture := c.NextLock.Captures[name]
	reasons := slices.Concat(planPin(c, name), k.planInstall(c, name, desired, applied))
	differs := isDesired != isApplied || len(reasons) > 0 || !change.EqualJSON(desired, applied) ||
		!change.EqualJSON(secretsOf(c.Desired.Record, name), secretsOf(c.Observed.Applied, name))
	reasons = slices.Compact(slices.Concat(reasons, planCapture(c, name, differs),
		k.planToolsFile(c, name, desired, applied)))
	if !differs && len(reasons) == 0 {
		return
	}
	serverChange := change.Change{Address: addr.Server(name), Reasons: reasons}
	if isDesired {
		serverChange.After = ObjectOf(c.Desired.Record, name, c.Result.Record.Root)
	}
	if isApplied {
		serverChange.Before = ObjectOf(c.Observed.Applied, name, c.Result.Record.Root)
	} else if (hadPin || hadCapture) && !isDesired {
		serverChange.Before, serverChange.Reasons = pinObject(oldPin.Pin), append(serverChange.Reasons, change.NeverApplied)
	}
	if lists, changed := k.packages[name]; changed {
		serverChange.Packages, serverChange.Trust = lists.diff(), diffTrust(c.Observed.Evidence[name], c.Observed.Now)
	}
	if desired.Tools.Digest != "" {
		serverChange.Tools = diffTools(k.appliedTools[name], c.Desired.Catalogs[name])
	}
	serverChange.Wider = looserSignIn(serverChange)
	c.Add(serverChange)
}

// planPin puts the server's desired pin into the next lock, and returns a reason if that changes the lock.
func planPin(c *resource.Comparison, name string) []change.Reason {
	pinned, wanted := c.Desired.Pins[name]
	_, locked := c.NextLock.Pins[name]
	switch {
	case wanted && !c.Observed.Lock.HasPin(name, pinned.Pin):
		c.NextLock.Pins[name] = pinned
		return []change.Reason{change.NotLocked}
	case !wanted && locked && c.Desired.Pins != nil:
		delete(c.NextLock.Pins, name)
		return []change.Reason{change.PinRemoved}
	}
	return nil
}

// planInstall adds an install if the store lacks the server's tree, and returns a reason if that is a repair.
func (k *Kind) planInstall(c *resource.Comparison, name string, desired, applied state.Server) []change.Reason {
	if !desired.NeedsTree() || k.trees[desired.Package.Tree] == store.Present {
		return nil
	}
	tree := desired.Package.Tree
	c.Result.Installs = append(c.Result.Installs, change.Install{Server: name, Tree: tree, Pinned: c.Desired.Pins[name]})
	switch {
	case k.trees[tree] == store.Altered:
		return []change.Reason{change.Altered}
	case applied.NeedsTree() && applied.Package.Tree == tree:
		return []change.Reason{change.NotInstalled}
	}
	return nil
}

// planCapture puts the server's capture into the next lock, or schedules a new capture. An unchanged server that has no
// guard and never had a capture is not captured. serverChanges is true if the plan changes the server for some other
// reason.
func planCapture(c *resource.Comparison, name string, serverChanges bool) []change.Reason {
	captured, valid := c.Desired.Captures[name]
	old, locked := c.NextLock.Captures[name]
	spec, capturable := c.Desired.CaptureSpecs[name]
	server := c.Desired.Record.Servers[name]
	// Only "mcpm lock" captures a server that mcpm neither starts nor connects to.
	runsThroughMcpm := !server.Disabled && (server.Remote == nil || server.Bridged)
	needsCapture := serverChanges && c.Desired.NeedsCapture(name) || locked || c.Desired.Guarded(name)
	switch {
	case valid:
		c.NextLock.Captures[name] = captured
		if old.Capture != captured.Capture {
			return []change.Reason{change.NewlyCaptured}
		}
	case c.Desired.Captures == nil || c.Desired.Frozen: // This plan may not change the captures.
	case capturable && !spec.Optional && runsThroughMcpm && needsCapture:
		c.Result.Uncaptured = append(c.Result.Uncaptured, name)
		return []change.Reason{change.NotCaptured}
	case locked && !capturable:
		delete(c.NextLock.Captures, name)
		return []change.Reason{change.PinRemoved}
	}
	return nil
}

// planToolsFile schedules a copy of the reviewed tool definitions into mcpm's home, and returns a reason if that is
// a repair.
func (k *Kind) planToolsFile(c *resource.Comparison, name string, desired, applied state.Server) []change.Reason {
	_, kept := k.appliedTools[name]
	if desired.Tools.Digest == "" || desired.Tools.Digest == applied.Tools.Digest && kept {
		return nil
	}
	c.Result.Catalogs = append(c.Result.Catalogs, c.Desired.Captures[name])
	if desired.Tools.Digest == applied.Tools.Digest {
		return []change.Reason{change.NotInstalled}
	}
	return nil
}

func diffTrust(evidence policy.ServerEvidence, now time.Time) *change.TrustDiff {
	before, after := evidence.Scores(now)
	if after == nil {
		return nil
	}
	return &change.TrustDiff{Before: before, After: *after}
}

// diffTools returns the changes to a server's definitions, or nil if there are none.
func diffTools(before, after pins.Catalog) *change.ToolsDiff {
	diff := &change.ToolsDiff{Changes: pins.Compare(before, after)}
	diff.Total, diff.Tokens = policy.MeasureTools(after, func(string) bool { return true })
	if len(diff.Changes) == 0 {
		return nil
	}
	return diff
}
