package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
)

// SignOut describes a finished logout.
type SignOut struct {
	// SignedIn is true if there was a stored sign-in to delete.
	SignedIn bool
	// NotRevoked, if not nil, says why the deleted tokens may still be valid at the issuer.
	NotRevoked error
}

// Logout revokes the stored tokens, and then deletes them even if revoking failed.
func Logout(ctx context.Context, config Config) (SignOut, error) {
	unlock, err := config.Store.Lock(ctx)
	if err != nil {
		return SignOut{}, err
	}
	defer unlock()
	stored, err := (&flow{Config: config}).read(ctx)
	var result SignOut
	switch {
	case errors.Is(err, errDamaged):
		result = SignOut{SignedIn: true, NotRevoked: errDamaged}
	case err != nil || stored.FormatVersion == 0:
		return SignOut{}, err
	case stored.Grant != nil:
		if stored.URL != config.URL {
			// Which addresses may be contacted depends on the server that the tokens were issued for.
			config.URL, config.TLSPin = stored.URL, ""
		}
		result = SignOut{SignedIn: true, NotRevoked: revoke(ctx, config, stored.Grant)}
	}
	return result, config.Store.Delete(context.WithoutCancel(ctx))
}

// revoke asks the issuer to revoke a grant's refresh token and access token.
func revoke(ctx context.Context, config Config, g *grant) error {
	if g.RevocationEndpoint == "" {
		return errors.New("the issuer offers no way to revoke a token")
	}
	f, err := newFlow(config)
	if err != nil {
		return err
	}
	defer f.web.Close()
	for _, token := range []struct{ kind, value string }{
		{"refresh_token", g.RefreshToken}, {"access_token", g.AccessToken},
	} {
		if token.value == "" {
			continue
		}
		err := postForm[struct{}](ctx, f.web, g.RevocationEndpoint, g.Client,
			url.Values{"token": {token.value}, "token_type_hint": {token.kind}}, nil)
		if err != nil {
			return fmt.Errorf("the %s was not revoked: %w", token.kind, err)
		}
	}
	return nil
}
