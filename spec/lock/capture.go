package lock

import (
	"slices"
	"strings"
)

// ToolsName names the file in a server's lock folder that holds the tools and other text that the server gives a model.
const ToolsName = "tools.json"

// CaptureState is the outcome of asking a server for its tools.
type CaptureState string

// These are the states of a capture.
const (
	// Listed means that the server listed its tools with placeholder secrets and no grants.
	Listed CaptureState = "listed"
	// Probed means that the server listed its tools with its real secrets and grants.
	Probed CaptureState = "probed"
	// Unlisted means that the server was asked and did not list its tools.
	Unlisted CaptureState = "unlisted"
	// Untried means that this machine could not ask the server. The next "mcpm lock" tries again.
	Untried CaptureState = "not-captured"
)

// WantsCredentials is the [Capture.Reason] for a URL that refused a request without credentials.
const WantsCredentials = "it asks for a sign-in or a secret"

// NoAnswer starts the [Capture.Reason] for a server that timed out.
const NoAnswer = "it gave no answer in "

// Capture records an attempt to list a server's tools: its inputs and its outcome.
type Capture struct {
	State CaptureState `json:"state"`
	// Inputs is a digest of everything in the stack and lock that the server was started from.
	Inputs string `json:"inputs"`
	// Digest is the [FileDigest] of [ToolsName], if the server listed its tools.
	Digest string `json:"digest,omitempty"`
	// Reason is a clause that says why some tools will be pinned only at first use. It is empty if all tools were
	// captured.
	Reason string `json:"reason,omitempty"`
	// Issuer is the authorization server of a URL that asks for a sign-in.
	Issuer string `json:"issuer,omitempty"`
}

// Captured is a capture together with the content of its [ToolsName] file.
type Captured struct {
	Capture
	Tools []byte `json:"tools,omitempty"`
}

// WorthRetrying reports whether the capture may have failed because of this machine or a temporary problem.
func (c Capture) WorthRetrying() bool {
	return c.State == Untried || c.State == Unlisted && strings.HasPrefix(c.Reason, NoAnswer)
}

func (c *Capture) fields() fields {
	return fields{
		"state": (*string)(&c.State), "inputs": &c.Inputs, "digest": &c.Digest, "reason": &c.Reason, "issuer": &c.Issuer,
	}
}

// isValid reports whether the capture has its inputs, a known state, and a digest exactly if the tools were listed.
func (c Capture) isValid() bool {
	listed := c.State == Listed || c.State == Probed
	return c.Inputs != "" && listed == (c.Digest != "") &&
		(listed || slices.Contains([]CaptureState{Unlisted, Untried}, c.State))
}
