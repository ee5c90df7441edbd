package issuer

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// serveAuthorization redirects the browser back with a code, without asking the user.
func (s *Server) serveAuthorization(w http.ResponseWriter, r *http.Request) {
	g := &grant{
		client: r.FormValue("client_id"), resource: r.FormValue("resource"), scope: r.FormValue("scope"),
		challenge: r.FormValue("code_challenge"), redirect: r.FormValue("redirect_uri"),
	}
	if g.client != ClientID && s.clients[g.client] != g.redirect || r.FormValue("code_challenge_method") != "S256" ||
		g.resource == "" && !s.options.RefuseResource {
		refuse(w, "invalid_request", "a registered redirect, PKCE and a resource are expected")
		return
	}
	if s.options.RefuseResource && g.resource != "" {
		http.Redirect(w, r, g.redirect+"?"+url.Values{
			"error": {"invalid_target"}, "error_description": {"AADSTS9010010"}, "state": {r.FormValue("state")},
			"iss": {s.URL},
		}.Encode(), http.StatusFound)
		return
	}
	code := rand.Text()
	s.codes[code] = g
	http.Redirect(w, r,
		g.redirect+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}, "iss": {s.URL}}.Encode(),
		http.StatusFound)
}

// serveDevice starts a device grant, which stays pending until [Server.serveActivation] approves it.
func (s *Server) serveDevice(w http.ResponseWriter, r *http.Request) {
	code := rand.Text()
	s.codes[code] = &grant{
		client: s.clientOf(r), resource: r.FormValue("resource"), scope: r.FormValue("scope"), userCode: rand.Text()[:8],
		pending: true,
	}
	reply(w, http.StatusOK, map[string]any{
		"device_code": code, "user_code": s.codes[code].userCode, "verification_uri": s.URL + "/activate",
		"expires_in": 600, "interval": 0.1,
	})
}

// serveActivation approves the device grant whose code is in the parameter user_code.
func (s *Server) serveActivation(w http.ResponseWriter, r *http.Request) {
	for _, g := range s.codes {
		if g.pending && g.userCode == r.FormValue("user_code") {
			g.pending = false
			return
		}
	}
	http.NotFound(w, r)
}

// clientOf returns the ID of the client that sent a request, or "" if the client is not authenticated.
func (s *Server) clientOf(r *http.Request) string {
	if id, secret, _ := r.BasicAuth(); id == ClientID && secret == ClientSecret {
		return id
	}
	if id := r.FormValue("client_id"); s.clients[id] != "" {
		return id
	}
	return ""
}

func (s *Server) serveToken(w http.ResponseWriter, r *http.Request) {
	kind, client := r.FormValue("grant_type"), s.clientOf(r)
	s.counts[kind]++
	if client == "" {
		refuse(w, "invalid_client", "not known: "+r.Header.Get("Authorization"))
		return
	}
	switch g := s.grantFor(r, kind); {
	case g == nil || g.revoked || g.client != client:
		// The rejected token is echoed, as some real issuers do, so that tests can check that mcpm does not print it.
		refuse(w, "invalid_grant", "no longer good: "+r.FormValue("refresh_token"))
	case g.pending:
		refuse(w, "authorization_pending", "")
	case g.resource != r.FormValue("resource"):
		refuse(w, "invalid_target", "the resource differs")
	default:
		s.issue(w, g, kind != "client_credentials")
	}
}

// grantFor returns the grant that a token request of the given grant type refers to, or nil. It uses up an
// authorization code, and revokes a grant whose old refresh token is presented again.
func (s *Server) grantFor(r *http.Request, kind string) *grant {
	switch kind {
	case "client_credentials":
		return &grant{client: ClientID, resource: r.FormValue("resource"), scope: r.FormValue("scope")}
	case "refresh_token":
		g := s.refreshTokens[r.FormValue("refresh_token")]
		if g != nil && g.refreshToken != r.FormValue("refresh_token") {
			s.counts["reused"]++
			g.revoked = true
		}
		return g
	}
	code := cmp.Or(r.FormValue("code"), r.FormValue("device_code"))
	g := s.codes[code]
	if g == nil || g.pending {
		return g
	}
	delete(s.codes, code)
	digest := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if g.userCode == "" &&
		(g.challenge != base64.RawURLEncoding.EncodeToString(digest[:]) || g.redirect != r.FormValue("redirect_uri")) {
		return nil
	}
	return g
}

// issue replies with an access token that has the shape of a JWT and a random signature.
func (s *Server) issue(w http.ResponseWriter, g *grant, withRefreshToken bool) {
	lifetime := cmp.Or(s.options.Lifetime, time.Hour)
	claims := fmt.Appendf(nil, `{"aud":%q}`, cmp.Or(s.options.Audience, g.resource))
	token := "fake-access." + base64.RawURLEncoding.EncodeToString(claims) + "." + rand.Text()
	s.accessTokens[token] = accessToken{g, time.Now().Add(lifetime)}
	answer := map[string]any{"access_token": token, "token_type": "Bearer", "expires_in": lifetime.Seconds()}
	if withRefreshToken {
		g.refreshToken = "fake-refresh-" + rand.Text()
		s.refreshTokens[g.refreshToken], answer["refresh_token"] = g, g.refreshToken
	}
	if s.options.NestTokens {
		answer["token_type"] = "user"
		answer = map[string]any{"ok": true, "authed_user": answer}
	}
	reply(w, http.StatusOK, answer)
}

func (s *Server) serveRevocation(_ http.ResponseWriter, r *http.Request) {
	if g := s.refreshTokens[r.FormValue("token")]; g != nil && g.client == s.clientOf(r) {
		s.counts["revoked"]++
		g.revoked = true
	}
	delete(s.accessTokens, r.FormValue("token"))
}
