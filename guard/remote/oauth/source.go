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

// maxSecrets is how many values a Source remembers for redaction: those of the last several refreshes.
const maxSecrets = 32

// Source gives a relay its tokens. It never opens a browser.
type Source struct {
	agent *agent
	// turn is held by the one caller that may use the store or the issuer. It guards loaded and spent.
	turn    chan struct{}
	loaded  bool
	current atomic.Pointer[grant]
	// spent is the refresh token that the store still holds because its successor could not be saved.
	spent string

	mu      sync.Mutex
	secrets []string
}

// NewSource returns a source that reads the store when it is first asked for a token.
func NewSource(config Config) (*Source, error) {
	a, err := newAgent(config)
	if err != nil {
		return nil, err
	}
	s := &Source{agent: a, turn: make(chan struct{}, 1)}
	s.remember(&grant{Client: identity{Secret: config.Client.Secret}})
	return s, nil
}

// Token returns the access token, renewed if it is about to expire, or "" if there is none.
// It reports no trouble, since the server may not need a token: if it does, [Source.Refused] says why there is none.
func (s *Source) Token(ctx context.Context) string {
	if g := s.current.Load(); g != nil && !g.isDue() {
		return g.AccessToken
	}
	_ = s.inTurn(ctx, func() error {
		if !s.loaded && !s.agent.Client.Credentials {
			s.loaded = true
			if _, err := s.reload(ctx); err != nil {
				return err
			}
		}
		if g := s.current.Load(); g != nil && g.isDue() {
			return s.renew(ctx, g.AccessToken, nil)
		}
		return nil
	})
	return cmp.Or(s.current.Load(), &grant{}).AccessToken
}

// Refused takes a server's 401 or 403 to a request with that token. It reports whether there is now
// a better token to try; an error says what the user must do to get one.
func (s *Source) Refused(ctx context.Context, token string, response *http.Response) (bool, error) {
	asked := parseChallenge(response.Header.Values("WWW-Authenticate"))
	if response.StatusCode == http.StatusForbidden && asked.problem != insufficientScope {
		return false, nil
	}
	err := s.inTurn(ctx, func() error {
		if g := s.current.Load(); g != nil && g.AccessToken != token {
			return nil
		}
		return s.renew(ctx, token, &asked)
	})
	return err == nil, err
}

// GiveUp is the error for a server that goes on refusing new tokens. It records what the server asks for.
func (s *Source) GiveUp(ctx context.Context, response *http.Response) error {
	a := s.agent
	if a.Client.Credentials {
		return remedy.With(errors.New("the server refuses the tokens that the client's credentials get"),
			"Check the client's scopes")
	}
	if unlock, err := a.Store.Lock(ctx); err == nil {
		defer unlock()
		if stored, err := a.read(ctx); err == nil {
			s.want(ctx, stored, new(parseChallenge(response.Header.Values("WWW-Authenticate"))))
		}
	}
	return a.needsLogin("the server refuses the tokens of this sign-in")
}

// Secrets returns the recent tokens and the client's secret, for redaction.
func (s *Source) Secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.secrets)
}

func (s *Source) remember(g *grant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = union(g.secrets(), s.secrets)
	s.secrets = s.secrets[:min(len(s.secrets), maxSecrets)]
}

func (s *Source) use(g *grant) {
	if g != nil {
		s.remember(g)
	}
	s.current.Store(g)
}

func (s *Source) inTurn(ctx context.Context, act func() error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		return act()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
