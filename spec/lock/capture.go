package lock

import (
	"slices"
	"strings"
)

// ToolsName is the file in a server's folder that holds what it tells a model.
const ToolsName = "tools.json"

// CaptureState says how asking a server for its tools came out.
type CaptureState string

// The states of a capture.
const (
	// Listed is a server that gave its tools with placeholder secrets and no grants.
	Listed CaptureState = "listed"
	// Probed is one that gave them with its real secrets and grants.
	Probed CaptureState = "probed"
	// Unlisted is one that was asked and did not give them.
	Unlisted CaptureState = "unlisted"
	// Untried is one that the machine could not ask. The next lock tries again.
	Untried CaptureState = "not-captured"
)

// WantsCredentials is the reason for a URL that refused a stranger.
const WantsCredentials = "it asks for a sign-in or a secret"

// NoAnswer starts the reason for a server that was too slow.
const NoAnswer = "it gave no answer in "

// Capture records what a server was asked for its tools with, and what came of it.
type Capture struct {
	State CaptureState `json:"state"`
	// Inputs is a digest of all in the stack and lock that the server was started from.
	Inputs string `json:"inputs"`
	// Digest is the [FileDigest] of [ToolsName], if the server gave its tools.
	Digest string `json:"digest,omitempty"`
	// Reason is a clause that says why tools are left to be pinned at first use, if any are.
	Reason string `json:"reason,omitempty"`
	// Issuer is the authorization server of a URL that asks for a sign-in.
	Issuer string `json:"issuer,omitempty"`
}

// Captured is a capture together with the file that it names.
type Captured struct {
	Capture
	Tools []byte `json:"tools,omitempty"`
}

// WorthRetrying reports whether the capture failed for a cause that may have been the machine's, or the moment's.
func (c Capture) WorthRetrying() bool {
	return c.State == Untried || c.State == Unlisted && strings.HasPrefix(c.Reason, NoAnswer)
}

func (c *Capture) fields() fields {
	return fields{
		"state": (*string)(&c.State), "inputs": &c.Inputs, "digest": &c.Digest, "reason": &c.Reason, "issuer": &c.Issuer,
	}
}

func (c Capture) coherent() bool {
	listed := c.State == Listed || c.State == Probed
	return c.Inputs != "" && listed == (c.Digest != "") &&
		(listed || slices.Contains([]CaptureState{Unlisted, Untried}, c.State))
}
