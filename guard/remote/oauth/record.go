package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcpm/spec/remedy"
)

const formatVersion = 1

// record is the JSON document that a Store holds.
type record struct {
	FormatVersion int `json:"format_version"`
	// URL is the only address that the access token may be sent to.
	URL   string `json:"url"`
	Grant *grant `json:"grant,omitempty"`
	// LastChallenge is the last WWW-Authenticate challenge that the server gave a relay. It is stored because the server
	// may not send the same challenge during the login.
	LastChallenge challenge `json:"wanted,omitzero"`
}

// grant holds the tokens of a sign-in. It also keeps the issuer's endpoints, so that changed metadata cannot send
// the refresh token elsewhere.
type grant struct {
	Issuer             string         `json:"issuer"`
	Resource           string         `json:"resource"`
	TokenEndpoint      string         `json:"token_endpoint"`
	RevocationEndpoint string         `json:"revocation_endpoint,omitempty"`
	Client             clientIdentity `json:"client"`
	Scopes             []string       `json:"scopes,omitempty"`
	AccessToken        string         `json:"access_token"`
	RefreshToken       string         `json:"refresh_token,omitempty"`
	// RenewAt is shortly before the access token expires, or zero if the issuer gave no expiry.
	RenewAt time.Time `json:"renew_at,omitzero"`
}

func (g *grant) needsRenewal() bool { return !g.RenewAt.IsZero() && time.Now().After(g.RenewAt) }

func (g *grant) secrets() []string {
	return slices.DeleteFunc([]string{g.AccessToken, g.RefreshToken, g.Client.Secret}, func(secret string) bool {
		return secret == ""
	})
}

var errDamaged = errors.New("the stored sign-in is damaged")

// read returns the stored record, even if it is for another URL.
func (f *flow) read(ctx context.Context) (record, error) {
	data, err := f.Store.Load(ctx)
	if err != nil || len(data) == 0 {
		return record{}, err
	}
	var stored record
	err = json.Unmarshal(data, &stored)
	switch {
	case stored.FormatVersion > formatVersion:
		return record{}, remedy.With(fmt.Errorf("the stored sign-in has format version %d, and this mcpm reads up to %d",
			stored.FormatVersion, formatVersion),
			"Upgrade mcpm")
	case err != nil || stored.FormatVersion == 0:
		return record{}, f.loginError("%w", errDamaged)
	}
	return stored, nil
}

// matchesConfig reports whether a record is for the configured URL and, if one is set, the configured issuer.
func (f *flow) matchesConfig(stored record) bool {
	return stored.URL == f.URL && (stored.Grant == nil || f.Issuer == "" || stored.Grant.Issuer == f.Issuer)
}

func (f *flow) save(ctx context.Context, updated record) error {
	updated.FormatVersion, updated.URL = formatVersion, f.URL
	data, err := json.Marshal(updated)
	if err != nil {
		return err
	}
	return f.Store.Save(ctx, data)
}

// union returns the distinct strings of all the lists, in order of first appearance.
func union(lists ...[]string) []string {
	var distinct []string
	seen := map[string]bool{}
	for _, scope := range slices.Concat(lists...) {
		if !seen[scope] {
			seen[scope], distinct = true, append(distinct, scope)
		}
	}
	return distinct
}
