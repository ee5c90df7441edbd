package stack

import (
	"time"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/guarding"
)

// Guard describes a relay that inspects the messages to and from a group of servers.
type Guard struct {
	Name string
	// Servers holds the names of the servers, sorted. A server has at most one guard.
	Servers []string
	// CoversUnlisted is true if the block is in the stack itself and has no servers attribute. It then covers every
	// server that no other guard lists.
	CoversUnlisted bool
	guarding.Settings
	// Flows holds the flow blocks of those servers that have one.
	Flows map[string]guarding.Flow
	// Judge is the command of an external program that judges calls, or nil.
	Judge        []Text
	JudgeTimeout time.Duration
	// Range is the position of the block's header.
	Range hcl.Range
}
