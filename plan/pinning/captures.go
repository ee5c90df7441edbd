package pinning

import (
	"slices"

	"mcpm/providers/disk"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// Captures maps each server to its captured tool definitions.
type Captures map[string]lock.Captured

// captureCandidate is a capture in the existing lock. damage says why its file does not match its checksum, or is
// empty.
type captureCandidate struct {
	lock.Captured
	damage string
}

func (c Current) readCapture(server string, capture lock.Capture) (captureCandidate, error) {
	found := captureCandidate{Captured: lock.Captured{Capture: capture}}
	if capture.Digest == "" {
		return found, nil
	}
	file, err := c.readFile(server, lock.ToolsName)
	found.damage = damageOf(file, server, lock.ToolsName, capture.Digest)
	if found.damage == "" {
		found.Tools = file.Data
	}
	return found, err
}

// Captures returns the captures in the lock. In a merge conflict it returns our side.
func (c Current) Captures() Captures {
	captures := make(Captures, len(c.captures))
	for name, candidates := range c.captures {
		captures[name] = candidates[0].Captured
	}
	return captures
}

// Capture returns the server's capture if it was made from these inputs, a digest of everything that the server is
// started from. A new server may reuse the capture of a removed server, so that renaming a server does not start it.
func (r Resolver) Capture(server, inputs string) (captured lock.Captured, fits bool, err error) {
	candidates := r.Current.captures[server]
	if candidates == nil {
		candidates = r.Current.removedCaptures
	}
	for _, existing := range candidates {
		switch {
		case existing.Inputs != inputs:
		case existing.damage == "":
			return existing.Captured, true, nil
		case !r.Repair && r.Current.captures[server] != nil:
			return lock.Captured{}, false, damagedError(addr.Server(server), existing.damage)
		}
	}
	return lock.Captured{}, false, nil
}

func damagedError(address addr.Address, damage string) error {
	return finding.Refusal(finding.DigestMismatch, address, damage,
		`Restore it from git, or run "mcpm lock" to make it again and review the difference.`)
}

// captureWrites adds to contents, by path, the file changes that replace the lock's captures with next. It reports
// whether any capture changes.
func (c Current) captureWrites(next Captures, contents map[string]disk.Content) (changed bool) {
	for _, name := range sorted.Union(sorted.Keys(next), sorted.Keys(c.captures)) {
		want, existing := next[name], c.captures[name]
		if len(existing) == 1 && existing[0].Capture == want.Capture && (existing[0].damage == "" || want.Tools == nil) {
			continue
		}
		changed = true
		if want.Tools != nil {
			contents[c.path(name, lock.ToolsName)] = disk.Present(want.Tools)
		} else if slices.ContainsFunc(existing, func(old captureCandidate) bool { return old.Digest != "" }) {
			contents[c.path(name, lock.ToolsName)] = disk.Content{}
		}
	}
	return changed
}
