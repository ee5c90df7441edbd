package mcp

// The protocol revisions that mcpm speaks when it is the client.
const (
	// HandshakeRevision is the last revision in which a session begins with [Initialize].
	HandshakeRevision = "2025-11-25"
	// StatelessRevision is the first revision without a handshake. Every request describes its client in _meta.
	StatelessRevision = "2026-07-28"
)

// The keys of _meta that replace the handshake in the stateless revision.
const (
	MetaRevision     = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
)

// MetaSubscription is the key of _meta that ties a notification to the [Listen] request that asked for it.
const MetaSubscription = "io.modelcontextprotocol/subscriptionId"

const clientInfo = `{"name":"mcpm","version":"1"}`

// InitializeParams returns the JSON members, without braces, of the parameters with which mcpm calls [Initialize].
// capabilities is a JSON object.
func InitializeParams(capabilities string) string {
	return `"protocolVersion":"` + HandshakeRevision + `","capabilities":` + capabilities + `,"clientInfo":` + clientInfo
}

// StatelessParams returns the JSON member "_meta", which mcpm puts in the parameters of every stateless request.
// capabilities is a JSON object.
func StatelessParams(capabilities string) string {
	return `"_meta":{"` + MetaRevision + `":"` + StatelessRevision + `","` + MetaCapabilities + `":` + capabilities +
		`,"` + MetaClientInfo + `":` + clientInfo + `}`
}
