package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"mcpm/spec/remedy"
)

// maxSecrets is how many recent tokens a Source remembers for redaction.
const maxSecrets = 32

// Source supplies access tokens to a relay. It never opens a browser.
type Source struct {
	flow *flow
	// lock is a cancellable mutex, held while using the store or the issuer. It protects loaded and usedRefreshToken.
	lock chan struct{}
	// loaded is true once the store has been read.
	loaded  bool
	current atomic.Pointer[grant]
	// usedRefreshToken is set if the store still holds a used refresh token, because saving its replacement failed.
	usedRefreshToken string

	// mu protects secrets, which holds the recent tokens, newest first.
	mu      sync.Mutex
	secrets []string
}

// NewSource returns a source that reads the store when it is first asked for a token.
func NewSource(config Config) (*Source, error) {
	f, err := newFlow(config)
	if err != nil {
		return nil, err
	}
	s := &Source{flow: f, lock: make(chan struct{}, 1)}
	s.addSecrets(&grant{Client: clientIdentity{Secret: config.Client.Secret}})
	return s, nil
}

// Token returns the access token, renewing it if it is about to expire, or "" if there is none. It reports no errors,
// because the server may not need a token. If the server does need one, [Source.Refused] returns the error.
func (s *Source) Token(ctx context.Context) string {
	if g := s.current.Load(); g != nil && !g.needsRenewal() {
		return g.AccessToken
	}
	_ = s.locked(ctx, func() error {
		if !s.loaded && !s.flow.Client.Credentials {
			s.loaded = true
			if _, err := s.reload(ctx); err != nil {
				return err
			}
		}
		if g := s.current.Load(); g != nil && g.needsRenewal() {
			return s.renew(ctx, g.AccessToken, nil)
		}
		return nil
	})
	return cmp.Or(s.current.Load(), &grant{}).AccessToken
}

// Refused handles a server's 401 or 403 response to a request that used token. It reports whether there is a new
// token to try. An error says what the user must do to get one.
func (s *Source) Refused(ctx context.Context, token string, response *http.Response) (bool, error) {
	authChallenge := parseChallenge(response.Header.Values("WWW-Authenticate"))
	if response.StatusCode == http.StatusForbidden && authChallenge.errorCode != insufficientScope {
		return false, nil
	}
	err := s.locked(ctx, func() error {
		if g := s.current.Load(); g != nil && g.AccessToken != token {
			return nil // Another request has renewed the token already.
		}
		return s.renew(ctx, token, &authChallenge)
	})
	return err == nil, err
}

// GiveUp returns the error for a server that keeps refusing new tokens, and saves the server's challenge for the
// next login.
func (s *Source) GiveUp(ctx context.Context, response *http.Response) error {
	f := s.flow
	if f.Client.Credentials {
		return remedy.With(errors.New("the server refuses the tokens that the client's credentials get"),
			"Check the client's scopes")
	}
	if unlock, err := f.Store.Lock(ctx); err == nil {
		defer unlock()
		if stored, err := f.read(ctx); err == nil {
			s.saveChallenge(ctx, stored, new(parseChallenge(response.Header.Values("WWW-Authenticate"))))
		}
	}
	return f.loginError("the server refuses the tokens of this sign-in")
}

// Secrets returns the recent tokens and the client secret, so that they can be redacted.
func (s *Source) Secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.secrets)
}

func (s *Source) addSecrets(g *grant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = union(g.secrets(), s.secrets)
	s.secrets = s.secrets[:min(len(s.secrets), maxSecrets)]
}

func (s *Source) setGrant(g *grant) {
	if g != nil {
		s.addSecrets(g)
	}
	s.current.Store(g)
}

// locked calls act while holding s.lock, unless ctx is cancelled first.
func (s *Source) locked(ctx context.Context, act func() error) error {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
		return act()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
