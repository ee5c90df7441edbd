package remoteserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const metadataPath = "/.well-known/oauth-protected-resource/mcp"

func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message struct {
		Method string
		Params struct{ Name string }
	}
	_ = json.Unmarshal(body, &message)
	s.mu.Lock()
	s.requests = append(s.requests, Request{cmp.Or(message.Method, r.Method), r.Header.Clone()})
	options, handler := s.options, s.handler
	s.mu.Unlock()
	switch {
	case s.has(Stall):
		select {
		case <-r.Context().Done():
		case <-s.closed:
		}
	case s.authorize(w, r, options, message.Params.Name):
		handler.ServeHTTP(w, r)
	}
}

// authorize reports whether the request's token allows it, and otherwise sends the refusal. tool is the name of the
// tool that the request calls, if any.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request, options Options, tool string) bool {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if options.Key != "" && token != options.Key {
		// The rejected token is echoed, as some real servers do, so that tests can check that mcpm does not print it.
		http.Error(w, "not a key of ours: "+token, http.StatusUnauthorized)
		return false
	}
	if options.Issuer == nil {
		return true
	}
	switch scope, ok := options.Issuer.Scope(token, s.URL); {
	case !ok:
		w.Header().Set("WWW-Authenticate",
			fmt.Sprintf(`Bearer resource_metadata=%q, scope="read"`, s.server.URL+metadataPath))
		w.WriteHeader(http.StatusUnauthorized)
	case tool == "admin" && !slices.Contains(strings.Fields(scope), "admin"):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="admin"`)
		w.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

func (s *Server) serveMetadata(w http.ResponseWriter, r *http.Request) {
	var options Options
	s.locked(func() { options = s.options })
	if options.Issuer == nil || options.NoMetadata {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["read","admin"]}`, s.URL,
		options.Issuer.Announced())
}
