package remote

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
)

const (
	maxErrorBody   = 64 << 10
	adviceCheckURL = "Check url and transport in the stack"

	// The stateless revision reserves the error codes in this range.
	firstStatelessCode, lastStatelessCode = -32099, -32020
)

// statusError is an unsuccessful or unexpected HTTP response.
type statusError struct {
	status int
	// message is safe to print, and usually has a remedy.
	message error
	// rpcError is the JSON-RPC error in the body, if there is one that the client should get.
	rpcError frame.Value
	// replyID is the id in the body, if there is one.
	replyID frame.ID
	// mentionsSession is true if the server's text has the word "session".
	mentionsSession bool
}

func (e *statusError) Error() string { return e.message.Error() }

func (e *statusError) Unwrap() error { return e.message }

func (e *statusError) isAboutToken() bool {
	return e.status == http.StatusUnauthorized || e.status == http.StatusForbidden
}

// isSessionLost reports whether the server rejected a request without running it, because it does not know the session.
// MCP specifies 404 for this, but servers based on the SDKs' examples send 400. A response that has the request's id
// may mean that the request was run, so such a response must both be a 404 and mention the session.
func (e *statusError) isSessionLost(requestID frame.Value) bool {
	if id, ok := requestID.ID(); ok && id == e.replyID {
		return e.status == http.StatusNotFound && e.mentionsSession
	}
	return e.status == http.StatusNotFound || e.status == http.StatusBadRequest && e.mentionsSession
}

// suggestsLegacy reports whether a failed initialize request suggests a server that speaks only legacy SSE.
func (e *statusError) suggestsLegacy() bool {
	code := codeOf(e.rpcError)
	return (e.status == http.StatusBadRequest || e.status == http.StatusNotFound ||
		e.status == http.StatusMethodNotAllowed) &&
		(code < firstStatelessCode || code > lastStatelessCode)
}

func codeOf(rpcError frame.Value) int {
	code, _ := strconv.Atoi(string(rpcError.Get("code")))
	return code
}

// readStatusError reads and closes an unsuccessful response. repeatable is true if sending the request twice would do
// no harm.
func (b *bridge) readStatusError(response *http.Response, repeatable bool) *statusError {
	body := readAndClose(response)
	value, _ := frame.Parse(body)
	rpcError, serverText := value.Get("error"), string(body)
	isRPC := codeOf(rpcError) != 0 && rpcError.Get("message").Kind() == frame.String
	if isRPC {
		serverText = rpcError.Get("message").Text()
	}
	e := &statusError{status: response.StatusCode}
	e.mentionsSession = strings.Contains(strings.ToLower(serverText), "session")
	e.replyID, _ = value.Get("id").ID()
	advice := adviceCheckURL
	switch next, _ := response.Location(); {
	case e.status/100 == 3 && next != nil:
		serverText = "it redirects to " + next.Scheme + "://" + next.Host + next.EscapedPath()
		advice = "No redirect is followed, since it would take your credentials along. " +
			"If you trust that address, set url to it in the stack"
	case e.isAboutToken():
		advice = "Check the server's headers and secrets, and what your account may do"
	case isRPC && !b.containsSecret(rpcError):
		e.rpcError = rpcError
	case !repeatable && e.status >= http.StatusInternalServerError && e.status != http.StatusServiceUnavailable:
		advice = adviceMayHaveRun // A gateway also sends this status when it times out on a call that is still running.
	case e.status >= http.StatusInternalServerError || e.status == http.StatusTooManyRequests:
		advice = "Try again later"
	}
	explanation := cmp.Or(b.excerpt(serverText), http.StatusText(e.status))
	e.message = remedy.With(fmt.Errorf("%s answered HTTP %d: %s", b.host(), e.status, explanation), "%s", advice)
	return e
}

// containsSecret reports whether any string in a value contains one of the bridge's secrets.
func (b *bridge) containsSecret(value frame.Value) (found bool) {
	secrets := b.secrets()
	value.Walk(func(_ frame.Path, text frame.Value, _ bool) bool {
		found = web.Redact(text.Text(), secrets...) != text.Text()
		return !found
	})
	return found
}
