package oauth

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcpm/guard/remote/web"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

const callbackPath = "/callback"

// authorizeByCode runs the authorization code grant with PKCE.
func (l *login) authorizeByCode(ctx context.Context) (*grant, error) {
	page, err := l.checkPageURL(ctx, l.discovery.issuer.Authorization)
	if err != nil {
		return nil, err
	}
	identity, err := l.clientIdentityFor(ctx, l.discovery.issuer, l.redirectURL(), l.scopes, grantCode)
	if err != nil {
		return nil, err
	}
	receiver := &callback{state: rand.Text(), redirects: make(chan url.Values, 1)}
	verifier := rand.Text() + rand.Text()
	digest := sha256.Sum256([]byte(verifier))
	query := page.Query()
	maps.Copy(query, withScopes(l.withResource(url.Values{
		"response_type": {"code"}, "client_id": {identity.ID}, "redirect_uri": {l.redirectURL()}, "state": {receiver.state},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(digest[:])}, "code_challenge_method": {"S256"},
	}, l.discovery.Resource), l.scopes))
	if slices.Contains(l.scopes, offlineScope) {
		query.Set("prompt", "consent") // OpenID Connect ignores offline_access without this.
	}
	page.RawQuery = query.Encode()

	reply, err := l.awaitCallback(ctx, page.String(), receiver)
	if err != nil {
		return nil, err
	}
	if err := l.checkRedirect(reply); err != nil {
		return nil, err
	}
	granted, err := l.requestTokens(ctx, newGrant(l.discovery, identity, l.scopes), url.Values{
		"grant_type": {grantCode}, "code": {reply.Get("code")}, "code_verifier": {verifier},
		"redirect_uri": {l.redirectURL()},
	})
	if err != nil {
		return nil, l.refusalError(fmt.Errorf("the sign-in gave no token: %w", err))
	}
	return granted, nil
}

// awaitCallback sends the user to the sign-in page, and returns the query of the issuer's redirect.
func (l *login) awaitCallback(ctx context.Context, page string, receiver *callback) (url.Values, error) {
	server := &http.Server{Handler: receiver, ReadHeaderTimeout: requestTimeout}
	go func() { _ = server.Serve(l.listener) }()
	defer func() {
		// Give the browser time to receive its page, but do not wait for the spare connections that it opens.
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}()
	fmt.Fprintf(l.user.Out, "Sign in at:\n\n  %s\n\n", printable.Line(page))
	if (l.user.Open == nil || l.user.Open(page) != nil) && l.user.In != nil {
		fmt.Fprintln(l.user.Out,
			"If the browser is on another machine, it ends on a page that does not load. Paste that page's address here:")
		go receiver.readPasted(l.user.In, l.user.Out)
	}
	select {
	case reply := <-receiver.redirects:
		return reply, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// checkRedirect validates the query of the issuer's redirect. It checks the sender before it trusts anything else in
// the query, even an error (RFC 9207).
func (l *login) checkRedirect(query url.Values) error {
	issuer := l.discovery.issuer
	switch {
	case (issuer.SendsIssuer || query.Has("iss")) && !namesIssuer(query["iss"], issuer.Issuer):
		return remedy.With(fmt.Errorf("the answer to the sign-in does not name %s as its issuer, so it was not used",
			web.Excerpt(issuer.Issuer)),
			"Tell the server's owner")
	case query.Has("error"):
		return l.refusalError(fmt.Errorf("the issuer refused the sign-in: %s",
			web.Excerpt(query.Get("error")+" "+query.Get("error_description"))))
	case query.Get("code") == "":
		return l.loginError("the answer to the sign-in has no code")
	}
	return nil
}

// namesIssuer reports whether the iss parameters of a redirect are exactly the issuer. Microsoft Entra's issuer for
// several tenants has a placeholder, which any one tenant may fill.
func namesIssuer(values []string, issuer string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(issuer), regexp.QuoteMeta("/{tenantid}/"), "/[0-9a-f-]+/")
	matches, _ := regexp.MatchString("^"+pattern+"$", strings.Join(values, " ")) // An invalid pattern matches nothing.
	return matches
}

// refusalError adds advice to an issuer's refusal. It recognises the codes with which Microsoft Entra rejects the
// resource parameter.
func (l *login) refusalError(refusal error) error {
	if text := refusal.Error(); strings.Contains(text, "AADSTS901002") || strings.Contains(text, "AADSTS9010010") {
		return remedy.With(refusal, "Give the server the block oauth { omit_resource = true }, and run `mcpm apply`")
	}
	return l.loginError("%w", refusal)
}

// callback accepts the first redirect that has the expected state. Other requests are rejected, and do not end the
// login.
type callback struct {
	state     string
	used      atomic.Bool
	redirects chan url.Values
}

func (c *callback) accept(query url.Values) bool {
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) == 0 || c.used.Swap(true) {
		return false
	}
	c.redirects <- query
	return true
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if r.Method != http.MethodGet || r.URL.Path != callbackPath || !c.accept(r.URL.Query()) {
		http.Error(w, "This is not the sign-in that mcpm is waiting for.", http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, "mcpm has received the response. Close this page and go back to the terminal.")
}

// readPasted reads lines until the user pastes the redirect's URL, or the browser delivers the redirect itself.
func (c *callback) readPasted(in io.Reader, out io.Writer) {
	for lines := bufio.NewScanner(in); lines.Scan(); {
		pasted, err := url.Parse(strings.TrimSpace(lines.Text()))
		if err == nil && c.accept(pasted.Query()) || c.used.Load() {
			return
		}
		fmt.Fprintln(out, "That is not the address of this sign-in. Paste all of it:")
	}
}
