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
	names := sorted.Union(sorted.Keys(c.Want.Record.Servers, c.Seen.Applied.Servers), sorted.Keys(c.NextLock.Pins),
		sorted.Keys(c.NextLock.Captures))
	for _, name := range names {
		if c.Selected.Has(addr.Server(name)) {
			k.diff(c, name)
		} else if server, applied := c.Seen.Applied.Servers[name]; applied {
			c.Out.Record.Servers[name] = server
		}
	}
}

func (k *Kind) diff(c *resource.Comparison, name string) {
	want, wanted := c.Want.Record.Servers[name]
	had, applied := c.Seen.Applied.Servers[name]
	if wanted {
		c.Out.Record.Servers[name] = want
	}
	oldPin, hadPin := c.NextLock.Pins[name]
	_, hadCapture := c.NextLock.Captures[name]
	reasons := slices.Concat(planPin(c, name), k.planInstall(c, name, want, had))
	differs := wanted != applied || len(reasons) > 0 || !change.EqualJSON(want, had)
	reasons = slices.Compact(slices.Concat(reasons, planCapture(c, name, differs), k.planToolsFile(c, name, want, had)))
	if !differs && len(reasons) == 0 {
		return
	}
	one := change.Change{Address: addr.Server(name), Reasons: reasons}
	if wanted {
		one.After = ObjectOf(want, c.Out.Record.Root)
	}
	if applied {
		one.Before = ObjectOf(had, c.Out.Record.Root)
	} else if (hadPin || hadCapture) && !wanted {
		one.Before, one.Reasons = pinObject(oldPin.Pin), append(one.Reasons, change.NeverApplied)
	}
	if lists, changed := k.packages[name]; changed {
		one.Packages, one.Trust = lists.diff(), diffTrust(c.Seen.Evidence[name], c.Seen.Now)
	}
	if want.Tools.Digest != "" {
		one.Tools = diffTools(k.appliedTools[name], c.Want.Catalogs[name])
	}
	c.Add(one)
}

// planPin puts the server's desired pin into the next lock, and returns a reason if that changes the lock.
func planPin(c *resource.Comparison, name string) []change.Reason {
	pinned, wanted := c.Want.Pins[name]
	_, locked := c.NextLock.Pins[name]
	switch {
	case wanted && !c.Seen.Lock.Holds(name, pinned.Pin):
		c.NextLock.Pins[name] = pinned
		return []change.Reason{change.NotLocked}
	case !wanted && locked && c.Want.Pins != nil:
		delete(c.NextLock.Pins, name)
		return []change.Reason{change.Unpins}
	}
	return nil
}

// planInstall adds an install if the store lacks the server's tree, and returns a reason if that is a repair.
func (k *Kind) planInstall(c *resource.Comparison, name string, want, had state.Server) []change.Reason {
	if !want.NeedsTree() || k.trees[want.Package.Tree] == store.Present {
		return nil
	}
	tree := want.Package.Tree
	c.Out.Installs = append(c.Out.Installs, change.Install{Server: name, Tree: tree, Pinned: c.Want.Pins[name]})
	switch {
	case k.trees[tree] == store.Altered:
		return []change.Reason{change.Altered}
	case had.NeedsTree() && had.Package.Tree == tree:
		return []change.Reason{change.NotInstalled}
	}
	return nil
}

// planCapture puts the server's capture into the next lock, or schedules a new capture. An unchanged server that
// has no guard and never had a capture is not captured.
func planCapture(c *resource.Comparison, name string, serverChanges bool) []change.Reason {
	captured, valid := c.Want.Captures[name]
	old, locked := c.NextLock.Captures[name]
	_, capturable := c.Want.CaptureSpecs[name]
	server := c.Want.Record.Servers[name]
	// Only "mcpm lock" captures a server that mcpm neither starts nor connects to.
	runsThroughMcpm := !server.Disabled && (server.Remote == nil || server.Bridged)
	due := serverChanges && c.Want.NeedsCapture(name) || locked || c.Want.Guarded(name)
	switch {
	case valid:
		c.NextLock.Captures[name] = captured
		if old.Capture != captured.Capture {
			return []change.Reason{change.NewlyCaptured}
		}
	case c.Want.Captures == nil || c.Want.Frozen:
	case capturable && runsThroughMcpm && due:
		c.Out.Uncaptured = append(c.Out.Uncaptured, name)
		return []change.Reason{change.NotCaptured}
	case locked && !capturable:
		delete(c.NextLock.Captures, name)
		return []change.Reason{change.Unpins}
	}
	return nil
}

// planToolsFile schedules a copy of the reviewed tool definitions into mcpm's home, and returns a reason if that is
// a repair.
func (k *Kind) planToolsFile(c *resource.Comparison, name string, want, had state.Server) []change.Reason {
	_, kept := k.appliedTools[name]
	if want.Tools.Digest == "" || want.Tools.Digest == had.Tools.Digest && kept {
		return nil
	}
	c.Out.Catalogs = append(c.Out.Catalogs, c.Want.Captures[name])
	if want.Tools.Digest == had.Tools.Digest {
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

func diffTools(before, after pins.Catalog) *change.ToolsDiff {
	diff := &change.ToolsDiff{Changes: pins.Compare(before, after)}
	diff.Total, diff.Tokens = policy.Measure(after, func(string) bool { return true })
	if len(diff.Changes) == 0 {
		return nil
	}
	return diff
}
