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
	// maxChallengeScopes keeps a server from growing the stored record without limit.
	maxChallengeScopes = 100
)

// reload reads the store, and switches to the stored tokens if they are for this server. If they are for another, it
// drops the current ones.
func (s *Source) reload(ctx context.Context) (record, error) {
	stored, err := s.flow.read(ctx)
	switch {
	case err != nil:
	case !s.flow.matchesConfig(stored):
		s.setGrant(nil)
	case stored.Grant != nil && s.usedRefreshToken != "" && stored.Grant.RefreshToken == s.usedRefreshToken:
		// The store has an outdated grant, because saving its replacement failed. Keep the one in memory.
		stored.Grant = s.current.Load()
	default:
		s.usedRefreshToken = ""
		s.setGrant(stored.Grant)
	}
	return stored, err
}

// renew replaces staleToken. authChallenge is the server's challenge if the server refused the token, and nil if the
// token is about to expire.
func (s *Source) renew(ctx context.Context, staleToken string, authChallenge *challenge) error {
	flow := s.flow
	if flow.Client.Credentials {
		return s.renewCredentials(ctx, authChallenge)
	}
	unlock, err := flow.Store.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// Since the token was read, another process may have refreshed it or the user may have signed in.
	stored, err := s.reload(ctx)
	if err != nil {
		return err
	}
	switch current := s.current.Load(); {
	case current == nil && stored.Grant != nil:
		err = flow.loginError("the stored sign-in is for another URL or issuer, so it is not used")
	case current == nil:
		err = flow.loginError("%s needs a sign-in", flow.web.Server().Host)
	case current.AccessToken != staleToken && !current.needsRenewal():
		return nil
	case current.AccessToken == staleToken && authChallenge != nil && authChallenge.errorCode == insufficientScope:
		err = flow.loginError("the server wants more access than this sign-in has: %s",
			web.Excerpt(strings.Join(authChallenge.Scopes, " ")))
	case current.RefreshToken == "":
		err = flow.loginError("the sign-in has ended")
	default:
		return s.refresh(ctx, stored)
	}
	s.saveChallenge(ctx, stored, authChallenge)
	return err
}

// refresh exchanges the refresh token for new tokens. It ignores cancellation, because once the issuer has rotated the
// refresh token, the replacement exists only in the response.
func (s *Source) refresh(ctx context.Context, stored record) error {
	ctx = context.WithoutCancel(ctx)
	old := *stored.Grant
	renewed, err := s.flow.requestTokens(ctx, old, url.Values{
		"grant_type": {grantRefresh}, "refresh_token": {old.RefreshToken},
	})
	switch codeOf(err) {
	case "invalid_grant", "invalid_client", "unauthorized_client":
		// Drop the refresh token so that other relays do not try it again. Keep the scopes for the next login.
		renewed, err = new(old), s.flow.loginError("the sign-in has ended: %w", err)
		renewed.RefreshToken = ""
	default:
		if err != nil {
			return fmt.Errorf("cannot renew the sign-in: %w", err)
		}
	}
	s.setGrant(renewed)
	stored.Grant = renewed
	if saveErr := s.flow.save(ctx, stored); saveErr != nil {
		s.usedRefreshToken = cmp.Or(s.usedRefreshToken, old.RefreshToken)
		if s.flow.Warn != nil {
			s.flow.Warn(fmt.Errorf("cannot store the renewed sign-in, so the next session may need `%s`: %w",
				s.flow.LoginCommand, saveErr))
		}
	}
	return err
}

// saveChallenge stores a challenge for the next login. A failure is ignored: that login then requests fewer scopes,
// and the server repeats the challenge.
func (s *Source) saveChallenge(ctx context.Context, stored record, authChallenge *challenge) {
	if authChallenge == nil || stored.FormatVersion != 0 && !s.flow.matchesConfig(stored) {
		return
	}
	previous := stored.LastChallenge
	stored.LastChallenge.Metadata = cmp.Or(authChallenge.Metadata, previous.Metadata)
	// Configured scopes replace those that the server suggests, but not those that it demands.
	if len(s.flow.Scopes) == 0 || authChallenge.errorCode == insufficientScope {
		stored.LastChallenge.Scopes = union(authChallenge.Scopes, previous.Scopes)
	}
	stored.LastChallenge.Scopes = stored.LastChallenge.Scopes[:min(len(stored.LastChallenge.Scopes), maxChallengeScopes)]
	if stored.LastChallenge.Metadata != previous.Metadata || len(stored.LastChallenge.Scopes) != len(previous.Scopes) {
		_ = s.flow.save(ctx, stored)
	}
}

// renewCredentials gets a new token with the client credentials grant.
func (s *Source) renewCredentials(ctx context.Context, authChallenge *challenge) error {
	g, err := cmp.Or(s.current.Load(), &grant{}), error(nil)
	switch {
	case authChallenge == nil:
		g, err = s.flow.requestWithCredentials(ctx, *g)
	case authChallenge.errorCode == insufficientScope:
		g, err = s.flow.signInWithCredentials(ctx, authChallenge, union(g.Scopes, authChallenge.Scopes))
	default:
		g, err = s.flow.signInWithCredentials(ctx, authChallenge, g.Scopes)
	}
	if err == nil {
		s.setGrant(g)
	}
	return err
}
