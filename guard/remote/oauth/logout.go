package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
)

// SignOut describes a finished logout.
type SignOut struct {
	// SignedIn is set when there was a sign-in to forget.
	SignedIn bool
	// NotRevoked says why the forgotten tokens may still be good at the issuer.
	NotRevoked error
}

// Logout revokes the stored tokens, then forgets them even if that failed.
func Logout(ctx context.Context, config Config) (SignOut, error) {
	unlock, err := config.Store.Lock(ctx)
	if err != nil {
		return SignOut{}, err
	}
	defer unlock()
	stored, err := (&agent{Config: config}).read(ctx)
	var done SignOut
	switch {
	case errors.Is(err, errDamaged):
		done = SignOut{true, errDamaged}
	case err != nil || stored.FormatVersion == 0:
		return SignOut{}, err
	case stored.Grant != nil:
		if stored.URL != config.URL {
			// The address rules are those of the server that the tokens were for.
			config.URL, config.TLSPin = stored.URL, ""
		}
		done = SignOut{true, revoke(ctx, config, stored.Grant)}
	}
	return done, config.Store.Delete(context.WithoutCancel(ctx))
}

func revoke(ctx context.Context, config Config, g *grant) error {
	if g.RevocationEndpoint == "" {
		return errors.New("the issuer offers no way to revoke a token")
	}
	a, err := newAgent(config)
	if err != nil {
		return err
	}
	defer a.web.Close()
	for _, token := range []struct{ kind, value string }{
		{"refresh_token", g.RefreshToken}, {"access_token", g.AccessToken},
	} {
		if token.value == "" {
			continue
		}
		err := postForm[struct{}](ctx, a.web, g.RevocationEndpoint, g.Client,
			url.Values{"token": {token.value}, "token_type_hint": {token.kind}}, nil)
		if err != nil {
			return fmt.Errorf("the %s was not revoked: %w", token.kind, err)
		}
	}
	return nil
}
