// Package answers saves what a server said to a client's greeting and list requests, so that mcpm can give the same
// answers later without starting the server.
//
// An answer is used only while the server's program and settings stay the same, and for a client with the same protocol
// revision and capabilities. A server that changes its answers, or that speaks without being asked, is started as soon
// as the client connects instead.
package answers

import (
	"crypto/sha256"
	"fmt"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// List describes one of the lists that a server offers.
type List struct {
	// Method asks for the list, and Key is the member of the result that holds it.
	Method, Key string
	// Changed is the notification that announces a change to the list.
	Changed string
	// Filter is the member of a [mcp.Listen] request that subscribes to that notification.
	Filter string
}

// Lists holds every list of the protocol, by the method that asks for it.
var Lists = map[string]List{
	mcp.ListTools:     {mcp.ListTools, "tools", mcp.ToolsChanged, "toolsListChanged"},
	mcp.ListPrompts:   {mcp.ListPrompts, "prompts", mcp.PromptsChanged, "promptsListChanged"},
	mcp.ListResources: {mcp.ListResources, "resources", mcp.ResourcesChanged, "resourcesListChanged"},
	mcp.ListResourceTemplates: {
		mcp.ListResourceTemplates, "resourceTemplates", mcp.ResourcesChanged, "resourcesListChanged",
	},
}

// Question is a request that does no work in the server, so that a saved answer can stand in for the server's own.
type Question struct {
	// Client is a digest of the client's protocol revision and capabilities.
	Client string `json:"client"`
	Method string `json:"method"`
	// Detail holds the parameters on which the answer depends, such as a cursor, as canonical JSON.
	Detail string `json:"detail"`
	// Params holds the JSON parameters with which the question can be asked again.
	Params string `json:"params"`
}

// Covers reports whether a request with this method can be a [Question].
func Covers(method string) bool {
	_, isList := Lists[method]
	return isList || method == mcp.Initialize || method == mcp.Discover || method == mcp.SetLogLevel ||
		method == mcp.Listen
}

// Read returns the question that a client's request asks, if it is one. greeting is the session's [mcp.Initialize]
// question, and is zero if the session has none.
func Read(request frame.Message, greeting Question) (_ Question, ok bool) {
	if !Covers(request.Method) || request.ID == nil {
		return Question{}, false
	}
	// A subscription to a resource is no question, because the client expects a running server to watch the resource.
	if len(request.Params.Get("notifications").Get("resourceSubscriptions")) > len("[]") {
		return Question{}, false
	}
	params := frame.NewObject()
	if request.Params.Kind() == frame.Object {
		isMeta := func(key, _ frame.Value) bool { return key.Is("_meta") }
		params = frame.Splice(request.Params, request.Params.Without(isMeta))
	}
	q := Question{Client: greeting.Client, Method: request.Method, Detail: params.Canonical(), Params: string(params)}
	switch meta := request.Params.Get("_meta"); {
	case request.Method == mcp.Initialize:
		q.Client, q.Detail = clientDigest(mcp.Initialize, params.Get("protocolVersion"), params.Get("capabilities")), ""
	case meta.Get(mcp.MetaRevision) != nil:
		q.Client = clientDigest(mcp.Discover, meta.Get(mcp.MetaRevision), meta.Get(mcp.MetaCapabilities))
		q.Params = string(params.With(frame.Field("_meta", ProtocolMeta(meta))))
	}
	return q, q.Client != ""
}

// ProtocolMeta returns the members of a stateless request's _meta that describe the client.
func ProtocolMeta(meta frame.Value) frame.Value {
	return frame.Splice(meta, meta.Without(func(key, _ frame.Value) bool {
		return !key.Is(mcp.MetaRevision) && !key.Is(mcp.MetaCapabilities) && !key.Is(mcp.MetaClientInfo)
	}))
}

// clientDigest computes a [Question.Client]. opening is the method with which the client opens a session.
func clientDigest(opening string, revision, capabilities frame.Value) string {
	// The digest tells absent capabilities from empty ones, because a server may refuse the first and accept the second.
	text := fmt.Append(nil, opening, revision.Canonical(), capabilities.Canonical(), capabilities == nil)
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}

// IsStateless reports whether the question belongs to the revision that has no handshake.
func (q Question) IsStateless() bool { return frame.Value(q.Params).Get("_meta") != nil }

// ForList returns the question with which the same client asks for a list. cursor is nil for the list's first part.
func (q Question) ForList(method string, cursor frame.Value) Question {
	params := frame.NewObject(frame.Field("cursor", cursor))
	return Question{
		Client: q.Client, Method: method, Detail: params.Canonical(),
		Params: string(params.With(frame.Field("_meta", frame.Value(q.Params).Get("_meta")))),
	}
}

// HasCursor reports whether the question asks for a later part of a list.
func (q Question) HasCursor() bool { return frame.Value(q.Params).Get("cursor") != nil }

// Key identifies the question among those of its client.
func (q Question) Key() string { return q.Method + " " + q.Detail }

// Answer holds the JSON of a reply's result or error. For [mcp.Listen], whose reply comes only when the subscription
// ends, Result holds the notifications that the server agreed to send.
type Answer struct {
	Result string `json:"result,omitempty"`
	Error  string `json:"error,omitempty"`
}

// AnswerIn returns the answer that a reply, or the acknowledgement of a subscription, holds.
func AnswerIn(m frame.Message) Answer {
	if m.Method == mcp.Acknowledged {
		return Answer{Result: string(m.Params.Get("notifications"))}
	}
	return Answer{Result: string(m.Result), Error: string(m.Error)}
}

// Message returns the server's message that gives this answer to a request.
func (a Answer) Message(request frame.Message) frame.Value {
	switch {
	case a.Error != "":
		return frame.NewObject(frame.Field("jsonrpc", frame.NewString("2.0")), frame.Field("id", request.ID),
			frame.Field("error", frame.Value(a.Error)))
	case request.Method == mcp.Listen:
		return frame.Request(nil, mcp.Acknowledged,
			SubscriptionParams(request.ID).With(frame.Field("notifications", frame.Value(a.Result))))
	}
	return frame.ResultReply(request.ID, frame.Value(a.Result))
}

// SubscriptionParams returns the parameters that tie a notification to the [mcp.Listen] request with an id.
func SubscriptionParams(id frame.Value) frame.Value {
	return frame.NewObject(frame.Field("_meta", frame.NewObject(frame.Field(mcp.MetaSubscription, id))))
}
