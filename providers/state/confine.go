package state

import (
	"maps"
	"path/filepath"
	"slices"

	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// Confine is a sandbox as it was reviewed on this machine.
type Confine struct {
	Servers []string       `json:"servers"`
	Tier    stack.Tier     `json:"tier"`
	Read    []Grant        `json:"read,omitempty"`
	Write   []Grant        `json:"write,omitempty"`
	Network []host.Pattern `json:"network,omitempty"`
	// Project is the folder that the project tier shows, if there is one.
	Project stack.Text `json:"project,omitempty"`
	// Runtimes are the installations that its servers' programs were found in.
	Runtimes []string `json:"runtimes,omitempty"`
	Optional bool     `json:"optional,omitempty"`
	// Level and ABI are the mechanisms that the plan showed. A launch uses those, or fails.
	Level string `json:"level"`
	ABI   int    `json:"abi,omitempty"`
}

// Grant is an absolute path, and where its links led when it was applied. A
// launch refuses one that leads elsewhere: a server may have replaced a link.
type Grant struct {
	Path   stack.Text `json:"path"`
	Target stack.Text `json:"target"`
}

// ConfineOf returns the sandbox that a server runs in; the name is "" if it has none.
func (r Record) ConfineOf(server string) (string, Confine) {
	for _, name := range slices.Sorted(maps.Keys(r.Confines)) {
		if _, found := slices.BinarySearch(r.Confines[name].Servers, server); found {
			return name, r.Confines[name]
		}
	}
	return "", Confine{}
}

// ServerHome is the folder that a confined server has for a home.
func (c Checkout) ServerHome(server string) string { return filepath.Join(c.join("homes"), server) }
