package stack

import (
	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/host"
)

// Tier says how much of the machine a confined server can read.
type Tier string

// These are the tiers.
const (
	// Project is the default tier. The server can read the system's folders and the project, but nothing else in the
	// home folder.
	Project Tier = "project"
	// Standard lets the server read everything except the dot-files in the home folder and the paths that hold secrets.
	Standard Tier = "standard"
	// Strict lets the server read only its runtime, its own installed package and the paths in Read and Write.
	Strict Tier = "strict"
)

// Confine describes the OS sandbox for a group of servers.
type Confine struct {
	Name string
	// Servers holds the names of the servers, sorted. A server is in at most one confine block.
	Servers     []string
	Tier        Tier
	Read, Write []Text
	// Sockets lists the machine's Unix sockets that the servers may connect to.
	Sockets []Text
	// Network is sorted and has no duplicates.
	Network []host.Pattern
	// Optional lets the servers start unconfined on a machine that has no sandbox.
	Optional bool
	// Range is the position of the block's header.
	Range hcl.Range
}
