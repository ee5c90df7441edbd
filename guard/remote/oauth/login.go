package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"time"

	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
)

const (
	loginTimeout = 10 * time.Minute
	offlineScope = "offline_access"
	advicePKCE   = "If it uses PKCE without saying so, as Microsoft Entra does, give the server the block " +
		"oauth { assume_pkce = true }. Otherwise tell the server's owner"
)

// User connects a login to the person who is signing in.
type User struct {
	// Open shows a URL in a browser without waiting. Leave it nil if there is no browser, as over SSH. The login then
	// uses a device code if the issuer supports that, and otherwise asks the user to paste the redirect URL.
	Open func(url string) error
	// Out receives the instructions for the user.
	Out io.Writer
	// In supplies the pasted URL. It is read only if no browser was opened, and may be nil.
	In io.Reader
}

// SignIn describes a finished login.
type SignIn struct {
	Issuer string
	Scopes []string
	// Refreshable is true if the issuer gave a refresh token.
	Refreshable bool
}

// Login signs in and stores the tokens. Besides the configured scopes, it requests those of the previous sign-in and
// any that the server has demanded since. With client credentials, Login only checks that the credentials work.
func Login(ctx context.Context, config Config, user User) (SignIn, error) {
	f, err := newFlow(config)
	if err != nil {
		return SignIn{}, err
	}
	defer f.web.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout,
		f.loginError("nobody signed in within %.0f minutes", loginTimeout.Minutes()))
	defer cancel()
	authChallenge, err := f.requestChallenge(ctx)
	if err != nil {
		return SignIn{}, err
	}
	var granted *grant
	if f.Client.Credentials {
		granted, err = f.signInWithCredentials(ctx, authChallenge, nil)
	} else {
		granted, err = f.authorize(ctx, authChallenge, user)
		if err == nil {
			err = f.storeGrant(ctx, granted)
		}
	}
	if err != nil {
		return SignIn{}, err
	}
	return SignIn{granted.Issuer, granted.Scopes, granted.RefreshToken != ""}, nil
}

func (f *flow) storeGrant(ctx context.Context, granted *grant) error {
	unlock, err := f.Store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return f.save(ctx, record{Grant: granted})
}

// authorize signs the user in, with a device code if there is no browser and the issuer supports that, and otherwise
// with an authorization code.
func (f *flow) authorize(ctx context.Context, authChallenge *challenge, user User) (*grant, error) {
	previous, err := f.read(ctx)
	if err != nil && !errors.Is(err, errDamaged) {
		return nil, err
	}
	if !f.matchesConfig(previous) {
		previous = record{}
	}
	// If the server gave no challenge this time, use the one that it last gave a relay.
	if previous.LastChallenge.Metadata != "" || len(previous.LastChallenge.Scopes) > 0 {
		authChallenge = cmp.Or(authChallenge, &previous.LastChallenge)
	}
	discovery, err := f.discoverExpected(ctx, authChallenge)
	if err != nil {
		return nil, err
	}
	if discovery.Issuer != "" && !discovery.PKCE {
		return nil, remedy.With(fmt.Errorf("the issuer %s does not offer PKCE with S256, so a stolen code could be used",
			web.Excerpt(discovery.Issuer)),
			advicePKCE)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(f.Client.RedirectPort))
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot wait for the browser: %w", err),
			"Stop the program that is using the port, or choose another redirect port")
	}
	defer func() { _ = listener.Close() }()
	attempt := &login{
		flow: f, user: user, discovery: discovery, scopes: f.scopesToRequest(previous, discovery), listener: listener,
	}
	if user.Open == nil && discovery.issuer.DeviceAuthorization != "" {
		if granted, err := attempt.authorizeByDevice(ctx); !errors.Is(err, errNoDevice) {
			return granted, err
		}
	}
	return attempt.authorizeByCode(ctx)
}

// scopesToRequest includes the scopes of the previous sign-in, so that asking for more scopes never loses any.
func (f *flow) scopesToRequest(previous record, discovery Discovery) []string {
	scopes := union(f.scopes(discovery), previous.LastChallenge.Scopes)
	if previous.Grant != nil && previous.Grant.Issuer == discovery.issuer.Issuer {
		scopes = union(previous.Grant.Scopes, scopes)
	}
	// Requesting offline_access on its own would replace the issuer's default scopes.
	if len(scopes) > 0 && slices.Contains(discovery.issuer.Scopes, offlineScope) {
		scopes = union(scopes, []string{offlineScope})
	}
	return scopes
}

// login is one attempt to sign a user in.
type login struct {
	*flow
	user      User
	discovery Discovery
	scopes    []string
	// listener is the loopback port to which the issuer redirects the browser.
	listener net.Listener
}

func (l *login) redirectURL() string { return "http://" + l.listener.Addr().String() + callbackPath }

// checkPageURL validates a URL that the user's browser will be sent to.
func (l *login) checkPageURL(ctx context.Context, address string) (*url.URL, error) {
	parsed, err := web.ParseURL(address)
	if err == nil {
		err = l.web.Check(ctx, parsed)
	}
	if err != nil {
		return nil, fmt.Errorf("refused the issuer's sign-in page %q: %w", web.Excerpt(address), err)
	}
	parsed.RawQuery, parsed.Fragment = parsed.Query().Encode(), ""
	return parsed, nil
}

// signInWithCredentials discovers the issuer and runs the client credentials grant. The given scopes are requested in
// addition to the configured or suggested ones.
func (f *flow) signInWithCredentials(ctx context.Context, authChallenge *challenge, scopes []string) (*grant, error) {
	discovery, err := f.discoverExpected(ctx, authChallenge)
	if err != nil {
		return nil, err
	}
	return f.requestWithCredentials(ctx,
		newGrant(discovery, f.preregistered(discovery.issuer), union(f.scopes(discovery), scopes)))
}

func (f *flow) requestWithCredentials(ctx context.Context, g grant) (*grant, error) {
	granted, err := f.requestTokens(ctx, g, withScopes(url.Values{"grant_type": {"client_credentials"}}, g.Scopes))
	if codeOf(err) != "" {
		return nil, remedy.With(fmt.Errorf("cannot sign in with the client's credentials: %w", err),
			"Check the client's id, secret and scopes")
	}
	return granted, err
}
