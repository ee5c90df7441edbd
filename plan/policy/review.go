package policy

import (
	"fmt"

	"mcpm/spec/addr"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// DroppedRepositories returns a sentence for each server whose repository attribute was removed or changed since
// the old rules.
func (r Rules) DroppedRepositories(old Rules) []string {
	var dropped []string
	for _, name := range sorted.Keys(r.Servers) {
		oldRepository := old.Servers[name].Repository
		if oldRepository != "" && oldRepository != r.Servers[name].Repository {
			dropped = append(dropped, fmt.Sprintf("%s need no longer be built by %s", addr.Server(name), oldRepository))
		}
	}
	return dropped
}

// ForEmptyBase returns the old rules to use in a review whose base commit has no stack.
func (r Rules) ForEmptyBase() *Rules {
	// The advisories setting is the only one that refuses by default. Copy it, so that the pull request that adds a
	// stack can relax that setting.
	return &Rules{Guards: r.Guards, Policy: stack.Policy{Advisories: r.Policy.Advisories}}
}
