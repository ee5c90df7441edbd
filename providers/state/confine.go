package state

import (
	"path/filepath"
	"slices"

	"mcpm/spec/host"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Confine is a confine block as it was reviewed and applied on this machine.
type Confine struct {
	Servers []string       `json:"servers"`
	Tier    stack.Tier     `json:"tier"`
	Read    []Grant        `json:"read,omitempty"`
	Write   []Grant        `json:"write,omitempty"`
	Network []host.Pattern `json:"network,omitempty"`
	Sockets []Grant        `json:"sockets,omitempty"`
	// Route says how this machine reaches the hosts in Network.
	Route Network `json:"route,omitzero"`
	// Project is the folder that a server in the project tier can read. It is empty if there is none.
	Project stack.Text `json:"project,omitempty"`
	// Runtimes lists the installation folders of the servers' programs.
	Runtimes []string `json:"runtimes,omitempty"`
	// Optional is true if the servers may run unconfined on a machine that has no sandbox.
	Optional bool `json:"optional,omitempty"`
	// Level and ABI identify the sandbox mechanism that the plan showed. A launch fails if it cannot use that mechanism.
	Level string `json:"level"`
	ABI   int    `json:"abi,omitempty"`
}

// Grant is an absolute path, and the target that its symlinks resolved to when it was applied. A launch fails if
// the path resolves to another target, because a server may have replaced a symlink.
type Grant struct {
	Path   stack.Text `json:"path"`
	Target stack.Text `json:"target"`
}

// ConfineOf returns the name and settings of a server's sandbox. The name is "" if the server has none.
func (r Record) ConfineOf(server string) (string, Confine) {
	for _, name := range sorted.Keys(r.Confines) {
		if _, found := slices.BinarySearch(r.Confines[name].Servers, server); found {
			return name, r.Confines[name]
		}
	}
	return "", Confine{}
}

// ServerHome returns the home folder of a confined server.
func (c Checkout) ServerHome(server string) string { return filepath.Join(c.dataPath("homes"), server) }
