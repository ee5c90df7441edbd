package remote

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/remote/web"
)

const (
	maxErrorBody = 64 << 10
	checkURL     = "Check url and transport in the stack"

	// The codes in this range belong to the protocol from 2026-07-28 on.
	firstModernCode, lastModernCode = -32099, -32020
)

// statusError is an HTTP response other than the one hoped for.
type statusError struct {
	status int
	// text is fit to print.
	text string
	// problem is the JSON-RPC error in the body, if there is one that a client should get.
	problem frame.Value
	// answers is the id in the body, if there is one.
	answers       frame.ID
	blamesSession bool
}

func (e *statusError) Error() string { return e.text }

func (e *statusError) isAboutToken() bool {
	return e.status == http.StatusUnauthorized || e.status == http.StatusForbidden
}

// isSessionLost reports whether a request was turned away unread. The protocol asks for 404; servers that are built
// on the SDKs' examples say 400. A reply to the request itself shows that it was read.
func (e *statusError) isSessionLost(request frame.Value) bool {
	if id, ok := request.ID(); ok && id == e.answers {
		return e.status == http.StatusNotFound && e.blamesSession
	}
	return e.status == http.StatusNotFound || e.status == http.StatusBadRequest && e.blamesSession
}

func (e *statusError) suggestsLegacy() bool {
	code := codeOf(e.problem)
	return (e.status == http.StatusBadRequest || e.status == http.StatusNotFound ||
		e.status == http.StatusMethodNotAllowed) &&
		(code < firstModernCode || code > lastModernCode)
}

func codeOf(problem frame.Value) int {
	code, _ := strconv.Atoi(string(problem.Get("code")))
	return code
}

// refusal reads a response that is no success, and closes it.
func (b *bridge) refusal(response *http.Response, repeatable bool) *statusError {
	body := snippet(response)
	value, _ := frame.Parse(body)
	problem, said := value.Get("error"), string(body)
	isRPC := codeOf(problem) != 0 && problem.Get("message").Kind() == frame.String
	if isRPC {
		said = problem.Get("message").Text()
	}
	e := &statusError{status: response.StatusCode}
	e.blamesSession = strings.Contains(strings.ToLower(said), "session")
	e.answers, _ = value.Get("id").ID()
	advice := checkURL
	switch next, _ := response.Location(); {
	case e.status/100 == 3 && next != nil:
		said = "it redirects to " + next.Scheme + "://" + next.Host + next.EscapedPath()
		advice = "No redirect is followed, since it would take your credentials along. " +
			"If you trust that address, make it url in the stack"
	case e.isAboutToken():
		advice = "Check the server's headers and secrets, and what your account may do"
	case isRPC && !b.showsSecret(problem):
		e.problem = problem
	case !repeatable && e.status >= http.StatusInternalServerError && e.status != http.StatusServiceUnavailable:
		advice = checkEffect // A gateway also says so when it has tired of waiting for a call that goes on.
	case e.status >= http.StatusInternalServerError || e.status == http.StatusTooManyRequests:
		advice = "Try again later"
	}
	e.text = fmt.Sprintf("%s answered HTTP %d: %s\n%s", b.host(), e.status,
		cmp.Or(b.excerpt(said), http.StatusText(e.status)), advice)
	return e
}

func (b *bridge) showsSecret(value frame.Value) (shows bool) {
	secrets := b.secrets()
	value.Walk(func(_ frame.Path, text frame.Value, _ bool) bool {
		shows = web.Redact(text.Text(), secrets...) != text.Text()
		return !shows
	})
	return shows
}
