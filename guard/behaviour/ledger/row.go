// Package ledger logs one row for each tool call on a machine, without its payload.
//
// The rows are lines in numbered segment files, and the oldest segment is deleted when there are too many. Each
// line has its own checksum, so damage loses only the rows that it touches.
package ledger

import "time"

// Row is one call, or one host that a confined server tried to reach.
type Row struct {
	// Source is never nil. During one [Read], nearby rows with equal sources share the same pointer.
	*Source
	Kind Kind
	// Time is when the call began, to the millisecond.
	Time time.Time
	// Duration is how long the server took, to the microsecond.
	Duration time.Duration
	Outcome  Outcome
	// BytesIn is the size of the arguments, and BytesOut is the size of the result or error that the client got.
	BytesIn, BytesOut int64
	// Tokens is an estimate; see [Tokens].
	Tokens int64
	// Named holds the paths and hosts that the call's arguments name.
	Named
}

// Source identifies the session and the tool that a row came from. Many rows share the same source.
type Source struct {
	// Origin is the checkout's root. Origin and Stack are empty for a server that is guarded without a stack.
	Origin, Stack string
	// Server is empty for a client's own tool.
	Server string
	// Client is set only in a row from a client's hook.
	Client string
	// Session identifies one run of a relay, or is the client's own id for its session.
	Session string
	// Tool is empty in a [Connection].
	Tool string
	// Pin is the [ShortPin] of the tool's definition, or "" if the definition is unknown.
	Pin string
}

// Kind says what a row records.
type Kind uint8

// The kinds of row.
const (
	Call Kind = iota
	// Connection records the first time in a session that a sandbox allowed ([OK]) or refused ([Refused]) a
	// connection to the one host in Hosts.
	Connection
)

// Outcome says how a call ended.
type Outcome uint8

// The possible outcomes of a call.
const (
	OK Outcome = iota
	// ToolError is a result with isError set.
	ToolError
	// ProtocolError is a JSON-RPC error, or a server that exited before it answered.
	ProtocolError
	// Cancelled is a call that the client cancelled, for example after a timeout.
	Cancelled
	// Refused is a call, or a result, that the guard refused.
	Refused
	// Unknown is for a call that a hook saw, because a hook runs only before the call.
	Unknown
)

// Tokens estimates how many tokens the given number of bytes take in a model's context.
func Tokens(bytes int64) int64 { return (bytes + 3) / 4 }

// ShortPin shortens a digest of the form "sha256:..." to the part that a row stores.
func ShortPin(digest string) string {
	const start, end = len("sha256:"), len("sha256:") + 12
	if len(digest) < end {
		return ""
	}
	return digest[start:end]
}
