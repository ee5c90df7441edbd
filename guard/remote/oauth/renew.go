package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"mcpm/guard/remote/web"
)

const (
	insufficientScope = "insufficient_scope"
	// maxWanted keeps a server from growing the stored record without end.
	maxWanted = 100
)

// reload takes up the stored grant if it is for this server.
func (s *Source) reload(ctx context.Context) (record, error) {
	stored, err := s.agent.read(ctx)
	switch {
	case err != nil:
	case !s.agent.isOurs(stored):
		s.use(nil)
	case stored.Grant != nil && s.spent != "" && stored.Grant.RefreshToken == s.spent:
		stored.Grant = s.current.Load()
	default:
		s.spent = ""
		s.use(stored.Grant)
	}
	return stored, err
}

// renew replaces a token that is due, or that the server refused with a challenge.
func (s *Source) renew(ctx context.Context, stale string, asked *challenge) error {
	a := s.agent
	if a.Client.Credentials {
		return s.renewCredentials(ctx, asked)
	}
	unlock, err := a.Store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// Another process may have refreshed, or the user signed in, since the token was read.
	stored, err := s.reload(ctx)
	if err != nil {
		return err
	}
	switch g := s.current.Load(); {
	case g == nil && stored.Grant != nil:
		err = a.needsLogin("the stored sign-in is for another URL or issuer, so it is not used")
	case g == nil:
		err = a.needsLogin("%s needs a sign-in", a.web.Server().Host)
	case g.AccessToken != stale && !g.isDue():
		return nil
	case g.AccessToken == stale && asked != nil && asked.problem == insufficientScope:
		err = a.needsLogin("the server wants more access than this sign-in has: %s",
			web.Excerpt(strings.Join(asked.Scopes, " ")))
	case g.RefreshToken == "":
		err = a.needsLogin("the sign-in has ended")
	default:
		return s.refresh(ctx, stored)
	}
	s.want(ctx, stored, asked)
	return err
}

// refresh runs to its end even if the caller gives up: once the issuer has rotated the token, only its answer has
// the new one.
func (s *Source) refresh(ctx context.Context, stored record) error {
	ctx = context.WithoutCancel(ctx)
	old := *stored.Grant
	renewed, err := s.agent.redeem(ctx, old, url.Values{
		"grant_type": {grantRefresh}, "refresh_token": {old.RefreshToken},
	})
	switch codeOf(err) {
	case "invalid_grant", "invalid_client", "unauthorized_client":
		// No other relay need ask again. The scopes stay, for the next login.
		renewed, err = new(old), s.agent.needsLogin("the sign-in has ended: %w", err)
		renewed.RefreshToken = ""
	default:
		if err != nil {
			return fmt.Errorf("cannot renew the sign-in: %w", err)
		}
	}
	s.use(renewed)
	stored.Grant = renewed
	if s.agent.save(ctx, stored) != nil {
		s.spent = cmp.Or(s.spent, old.RefreshToken)
	}
	return err
}

// want notes a challenge for the next login. If it cannot, that login asks for less and the server says so again.
func (s *Source) want(ctx context.Context, stored record, asked *challenge) {
	if asked == nil || stored.FormatVersion != 0 && !s.agent.isOurs(stored) {
		return
	}
	before := stored.Wanted
	stored.Wanted.Metadata = cmp.Or(asked.Metadata, before.Metadata)
	if len(s.agent.Scopes) == 0 || asked.problem == insufficientScope {
		stored.Wanted.Scopes = union(asked.Scopes, before.Scopes)
	}
	stored.Wanted.Scopes = stored.Wanted.Scopes[:min(len(stored.Wanted.Scopes), maxWanted)]
	if stored.Wanted.Metadata != before.Metadata || len(stored.Wanted.Scopes) != len(before.Scopes) {
		_ = s.agent.save(ctx, stored)
	}
}

func (s *Source) renewCredentials(ctx context.Context, asked *challenge) error {
	g, err := cmp.Or(s.current.Load(), &grant{}), error(nil)
	switch {
	case asked == nil:
		g, err = s.agent.redeemCredentials(ctx, *g)
	case asked.problem == insufficientScope:
		g, err = s.agent.useCredentials(ctx, asked, union(g.Scopes, asked.Scopes))
	default:
		g, err = s.agent.useCredentials(ctx, asked, g.Scopes)
	}
	if err == nil {
		s.use(g)
	}
	return err
}
