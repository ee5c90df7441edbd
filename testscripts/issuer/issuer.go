// Package issuer is an OAuth 2.1 authorization server for tests. Its only user approves every request. Refresh
// tokens rotate, and a token that is used twice revokes the whole grant. The server listens on loopback only, and
// like net/http/httptest it panics if it cannot start.
package issuer

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// These are the credentials of the preregistered client, which may use the client credentials grant.
const (
	ClientID     = "test-client"
	ClientSecret = "fake-client-" + "secret"
)

// Options configures an issuer.
type Options struct {
	// Device offers the device grant, and NoPKCE leaves PKCE out of the metadata.
	Device, NoPKCE bool
	// Lifetime is how long an access token is valid. The default is an hour.
	Lifetime time.Duration
	// Audience, if set, replaces the resource as the audience of access tokens.
	Audience string
	// Tenant, if set, is a path that servers announce after the issuer's URL, although its metadata has none. Atlassian
	// and PagerDuty do this.
	Tenant string
	// RefuseResource rejects the resource parameter, as Microsoft Entra does.
	RefuseResource bool
	// NestTokens puts the tokens below "authed_user" and gives them the type "user", as Slack may.
	NestTokens bool
	// Metadata replaces members of the metadata.
	Metadata map[string]string
}

// Server is a running issuer.
type Server struct {
	// URL is the issuer's identifier. It has no final slash.
	URL string

	options Options
	server  *httptest.Server

	// mu is held for the whole of each request.
	mu            sync.Mutex
	clients       map[string]string // This maps a client's ID to its redirect URI.
	codes         map[string]*grant // The keys are authorization codes and device codes.
	accessTokens  map[string]accessToken
	refreshTokens map[string]*grant
	counts        map[string]int
	down          bool
}

// grant is one authorization that the user has given, or is about to give, to a client.
type grant struct {
	client, resource, scope string
	// challenge (for PKCE) and redirect are set for a sign-in through the browser.
	challenge, redirect string
	// userCode is set for a device grant, which is pending until the user enters that code.
	userCode         string
	pending, revoked bool
	// refreshToken is the latest refresh token, and the only valid one.
	refreshToken string
}

type accessToken struct {
	*grant
	expiry time.Time
}

// Start returns a running issuer.
func Start(options Options) *Server {
	s := &Server{
		options: options, clients: map[string]string{}, codes: map[string]*grant{},
		accessTokens: map[string]accessToken{}, refreshTokens: map[string]*grant{}, counts: map[string]int{},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /.well-known/oauth-authorization-server", s.serveMetadata)
	routes.HandleFunc("GET /.well-known/oauth-authorization-server/{tenant}", s.serveMetadata)
	routes.HandleFunc("POST /register", s.serveRegistration)
	routes.HandleFunc("GET /authorize", s.serveAuthorization)
	routes.HandleFunc("POST /device", s.serveDevice)
	routes.HandleFunc("GET /activate", s.serveActivation)
	routes.HandleFunc("POST /token", s.serveToken)
	routes.HandleFunc("POST /revoke", s.serveRevocation)
	s.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.down {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	s.URL = "http://" + s.server.Listener.Addr().String()
	s.server.Start()
	return s
}

// Announced returns the name under which servers announce the issuer.
func (s *Server) Announced() string { return s.URL + s.options.Tenant }

// Close stops the issuer.
func (s *Server) Close() { s.server.Close() }

// SetDown starts or ends an outage, in which every answer is 503.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Scope returns the scopes of a token, and whether the token is valid for the resource.
func (s *Server) Scope(token, resource string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.accessTokens[token]
	if !ok {
		return "", false
	}
	return found.scope, !found.revoked && (found.resource == resource || s.options.RefuseResource) &&
		time.Now().Before(found.expiry)
}

// Expire invalidates every access token. Refresh tokens stay valid.
func (s *Server) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.accessTokens)
}

// EndGrants revokes every grant, so that users must sign in again.
func (s *Server) EndGrants() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.refreshTokens {
		g.revoked = true
	}
}

// Count returns how often a grant type was requested, or how often a refresh token was "reused" or "revoked".
func (s *Server) Count(event string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[event]
}

func (s *Server) serveMetadata(w http.ResponseWriter, _ *http.Request) {
	metadata := map[string]any{
		"issuer": s.URL, "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token",
		"registration_endpoint": s.URL + "/register", "revocation_endpoint": s.URL + "/revoke",
		"response_types_supported": []string{"code"}, "authorization_response_iss_parameter_supported": true,
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic"},
	}
	if !s.options.NoPKCE {
		metadata["code_challenge_methods_supported"] = []string{"S256"}
	}
	if s.options.Device {
		metadata["device_authorization_endpoint"] = s.URL + "/device"
	}
	for key, value := range s.options.Metadata {
		metadata[key] = value
	}
	reply(w, http.StatusOK, metadata)
}

func (s *Server) serveRegistration(w http.ResponseWriter, r *http.Request) {
	var client struct {
		Kind      string   `json:"application_type"`
		Redirects []string `json:"redirect_uris"`
		Grants    []string `json:"grant_types"`
	}
	if json.NewDecoder(r.Body).Decode(&client) != nil || client.Kind != "native" || len(client.Redirects) != 1 ||
		!slices.Contains(client.Grants, "refresh_token") {
		refuse(w, "invalid_client_metadata", "a native client with one redirect and refresh tokens is expected")
		return
	}
	id := rand.Text()
	s.clients[id] = client.Redirects[0]
	reply(w, http.StatusCreated, map[string]any{"client_id": id})
}

func reply(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, code, description string) {
	reply(w, http.StatusBadRequest, map[string]any{"error": code, "error_description": description})
}
