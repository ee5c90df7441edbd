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
)

// User is how a login reaches the person who signs in.
type User struct {
	// Open shows a URL in a browser and returns. Leave it nil where there is none, as over SSH:
	// the login then uses a device code if the issuer offers that, and else asks for the redirect's URL.
	Open func(url string) error
	// Out takes the instructions.
	Out io.Writer
	// In gives the pasted URL. It is read only when no browser opened, and may be nil.
	In io.Reader
}

// SignIn describes a finished login.
type SignIn struct {
	Issuer string
	Scopes []string
	// Lasting is set when the issuer gave a refresh token.
	Lasting bool
}

// Login signs in and stores the tokens. It asks for the scopes of the last sign-in and those that relays were
// refused for, too. With client credentials it only checks that they work.
func Login(ctx context.Context, config Config, user User) (SignIn, error) {
	a, err := newAgent(config)
	if err != nil {
		return SignIn{}, err
	}
	defer a.web.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout,
		a.needsLogin("nobody signed in within %.0f minutes", loginTimeout.Minutes()))
	defer cancel()
	asked, err := a.knock(ctx)
	if err != nil {
		return SignIn{}, err
	}
	var granted *grant
	if a.Client.Credentials {
		granted, err = a.useCredentials(ctx, asked, nil)
	} else if granted, err = a.authorize(ctx, asked, user); err == nil {
		err = a.keep(ctx, granted)
	}
	if err != nil {
		return SignIn{}, err
	}
	return SignIn{granted.Issuer, granted.Scopes, granted.RefreshToken != ""}, nil
}

func (a *agent) keep(ctx context.Context, granted *grant) error {
	unlock, err := a.Store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return a.save(ctx, record{Grant: granted})
}

func (a *agent) authorize(ctx context.Context, asked *challenge, user User) (*grant, error) {
	before, err := a.read(ctx)
	if err != nil && !errors.Is(err, errDamaged) {
		return nil, err
	}
	if !a.isOurs(before) {
		before = record{}
	}
	if before.Wanted.Metadata != "" || len(before.Wanted.Scopes) > 0 {
		asked = cmp.Or(asked, &before.Wanted)
	}
	found, err := a.discoverExpected(ctx, asked)
	if err != nil {
		return nil, err
	}
	if found.Issuer != "" && !found.PKCE {
		return nil, remedy.With(fmt.Errorf("the issuer %s does not offer PKCE with S256, so a stolen code would sign in",
			web.Excerpt(found.Issuer)),
			"Tell the server's owner")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(a.Client.RedirectPort))
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot wait for the browser: %w", err),
			"End the program that has the port, or choose another redirect port")
	}
	defer func() { _ = listener.Close() }()
	attempt := &login{agent: a, user: user, found: found, scopes: a.scopesAfter(before, found), listener: listener}
	if user.Open == nil && found.issuer.DeviceAuthorization != "" {
		if granted, err := attempt.byDevice(ctx); !errors.Is(err, errNoDevice) {
			return granted, err
		}
	}
	return attempt.byCode(ctx)
}

// scopesAfter adds to the scopes of an earlier sign-in, so that a step up loses none.
func (a *agent) scopesAfter(before record, found Discovery) []string {
	scopes := union(a.scopes(found), before.Wanted.Scopes)
	if before.Grant != nil && before.Grant.Issuer == found.issuer.Issuer {
		scopes = union(before.Grant.Scopes, scopes)
	}
	// Alone, it would displace the issuer's default scopes.
	if len(scopes) > 0 && slices.Contains(found.issuer.Scopes, offlineScope) {
		scopes = union(scopes, []string{offlineScope})
	}
	return scopes
}

// login is one attempt to sign a person in.
type login struct {
	*agent
	user     User
	found    Discovery
	scopes   []string
	listener net.Listener
}

func (l *login) redirect() string { return "http://" + l.listener.Addr().String() + callbackPath }

// page checks an address that a person will be sent to.
func (l *login) page(ctx context.Context, address string) (*url.URL, error) {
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

// useCredentials gets a token for the client itself.
func (a *agent) useCredentials(ctx context.Context, asked *challenge, more []string) (*grant, error) {
	found, err := a.discoverExpected(ctx, asked)
	if err != nil {
		return nil, err
	}
	return a.redeemCredentials(ctx, newGrant(found, a.preregistered(found.issuer), union(a.scopes(found), more)))
}

func (a *agent) redeemCredentials(ctx context.Context, g grant) (*grant, error) {
	granted, err := a.redeem(ctx, g, withScopes(url.Values{"grant_type": {"client_credentials"}}, g.Scopes))
	if codeOf(err) != "" {
		return nil, remedy.With(fmt.Errorf("cannot sign in with the client's credentials: %w", err),
			"Check the client's id, secret and scopes")
	}
	return granted, err
}
