package supervisor

import (
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// answerWhileOff greets a client in place of a server that is switched off, so that the client does not report a
// failure. It returns nil for a request that only the server could answer.
func answerWhileOff(request frame.Message) frame.Value {
	const (
		capabilities = `{"tools":{"listChanged":true}}`
		info         = `{"name":"switched off in mcpm","version":"0"}`
	)
	var result frame.Value
	switch request.Method {
	case mcp.Initialize:
		revision := request.Params.Get("protocolVersion").Text()
		if revision == "" || revision > mcp.HandshakeRevision {
			revision = mcp.HandshakeRevision
		}
		result = frame.Value(`{"capabilities":` + capabilities + `,"serverInfo":` + info + `}`).
			With(frame.Field("protocolVersion", frame.NewString(revision)))
	case mcp.Discover:
		// Only the handshake is offered, because a server that is switched on later most likely supports it.
		result = frame.Value(`{"resultType":"complete","supportedVersions":["` + mcp.HandshakeRevision +
			`"],"capabilities":` + capabilities + `,"ttlMs":0,"cacheScope":"private"}`)
	case mcp.SetLogLevel:
		result = frame.NewObject()
	default:
		return nil
	}
	return frame.ResultReply(request.ID, result)
}
