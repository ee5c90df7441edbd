package policy

import (
	"fmt"

	"mcpm/spec/stack"

	"mcpm/spec/addr"
	"mcpm/spec/sorted"
)

// DroppedRepositories lists, as sentences, the servers that the old rules tied to a repository and these do not.
func (r Rules) DroppedRepositories(old Rules) []string {
	var dropped []string
	for _, name := range sorted.Keys(r.Servers) {
		if was := old.Servers[name].Repository; was != "" && was != r.Servers[name].Repository {
			dropped = append(dropped, fmt.Sprintf("%s need no longer be built by %s", addr.Server(name), was))
		}
	}
	return dropped
}

// ForEmptyBase returns the rules that a review uses in place of a base commit that has no stack.
func (r Rules) ForEmptyBase() *Rules {
	// Advisories is the only setting whose default refuses, and a first stack must be able to change it.
	return &Rules{Guards: r.Guards, Policy: stack.Policy{Advisories: r.Policy.Advisories}}
}
