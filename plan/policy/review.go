package policy

import (
	"fmt"

	"mcpm/spec/stack"

	"mcpm/spec/addr"
	"mcpm/spec/sorted"
)

// DroppedRepositories returns a sentence for each server whose repository attribute was removed or changed since
// the old rules.
func (r Rules) DroppedRepositories(old Rules) []string {
	var dropped []string
	for _, name := range sorted.Keys(r.Servers) {
		if was := old.Servers[name].Repository; was != "" && was != r.Servers[name].Repository {
			dropped = append(dropped, fmt.Sprintf("%s need no longer be built by %s", addr.Server(name), was))
		}
	}
	return dropped
}

// ForEmptyBase returns the old rules to use in a review whose base commit has no stack.
func (r Rules) ForEmptyBase() *Rules {
	// Only advisories refuses by default. Copy it, so that the pull request that adds a stack can relax it.
	return &Rules{Guards: r.Guards, Policy: stack.Policy{Advisories: r.Policy.Advisories}}
}
