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

// record is what a Store holds.
type record struct {
	FormatVersion int `json:"format_version"`
	// URL is the only address that the access token is sent to.
	URL   string `json:"url"`
	Grant *grant `json:"grant,omitempty"`
	// Wanted is what the server last asked a relay for, which it may not say to a login.
	Wanted challenge `json:"wanted,omitzero"`
}

// grant is a sign-in. It keeps the issuer's endpoints, so that no later metadata can redirect its refresh token.
type grant struct {
	Issuer             string   `json:"issuer"`
	Resource           string   `json:"resource"`
	TokenEndpoint      string   `json:"token_endpoint"`
	RevocationEndpoint string   `json:"revocation_endpoint,omitempty"`
	Client             identity `json:"client"`
	Scopes             []string `json:"scopes,omitempty"`
	AccessToken        string   `json:"access_token"`
	RefreshToken       string   `json:"refresh_token,omitempty"`
	// RenewAt is shortly before the access token expires, and zero if the issuer did not say when.
	RenewAt time.Time `json:"renew_at,omitzero"`
}

func (g *grant) isDue() bool { return !g.RenewAt.IsZero() && time.Now().After(g.RenewAt) }

func (g *grant) secrets() []string {
	return slices.DeleteFunc([]string{g.AccessToken, g.RefreshToken, g.Client.Secret}, func(secret string) bool {
		return secret == ""
	})
}

var errDamaged = errors.New("the stored sign-in is damaged")

// read returns the record as it is stored, whatever URL it is for.
func (a *agent) read(ctx context.Context) (record, error) {
	data, err := a.Store.Load(ctx)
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
		return record{}, a.needsLogin("%w", errDamaged)
	}
	return stored, nil
}

// isOurs reports whether a record was made for this URL and, where one is expected, by this issuer.
func (a *agent) isOurs(stored record) bool {
	return stored.URL == a.URL && (stored.Grant == nil || a.Issuer == "" || stored.Grant.Issuer == a.Issuer)
}

func (a *agent) save(ctx context.Context, updated record) error {
	updated.FormatVersion, updated.URL = formatVersion, a.URL
	data, err := json.Marshal(updated)
	if err != nil {
		return err
	}
	return a.Store.Save(ctx, data)
}

// union returns the scopes of all the lists, each once, in the order of their first mention.
func union(lists ...[]string) []string {
	var all []string
	seen := map[string]bool{}
	for _, scope := range slices.Concat(lists...) {
		if !seen[scope] {
			seen[scope], all = true, append(all, scope)
		}
	}
	return all
}
