package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mcpm/spec/remedy"
)

const (
	grantCode    = "authorization_code"
	grantRefresh = "refresh_token"
	grantDevice  = "urn:ietf:params:oauth:grant-type:device_code"

	askForClient = "Register a client with the issuer, and give its id in the stack"
)

// registration is from RFC 7591.
type registration struct {
	Name          string   `json:"client_name"`
	Kind          string   `json:"application_type"`
	RedirectURIs  []string `json:"redirect_uris"`
	Grants        []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	Scope         string   `json:"scope,omitempty"`
}

// identify prefers a client that was registered beforehand, then a metadata document, then a new registration.
// Each login registers anew: an issuer that has forgotten a client would say so only to the browser.
func (a *agent) identify(
	ctx context.Context, issuer issuerMetadata, redirect string, scopes []string, grants ...string,
) (identity, error) {
	switch {
	case a.Client.ID != "":
		return a.preregistered(issuer), nil
	case a.Client.MetadataURL != "" && issuer.TakesClientMetadata:
		return identity{ID: a.Client.MetadataURL}, nil
	case issuer.Registration == "":
		return identity{}, remedy.With(errors.New("the issuer does not let clients register themselves"),
			"%s", askForClient)
	}
	if len(issuer.Grants) == 0 || slices.Contains(issuer.Grants, grantRefresh) {
		grants = append(grants, grantRefresh)
	}
	method := firstOffered(issuer.AuthMethods, authNone, authBasic, authPost)
	body, err := json.Marshal(registration{
		Name: "mcpm", Kind: "native", RedirectURIs: []string{redirect}, Grants: grants, ResponseTypes: []string{"code"},
		AuthMethod: method, Scope: strings.Join(knownScopes(issuer, scopes), " "),
	})
	if err != nil {
		return identity{}, err
	}
	var who identity
	if err := post(ctx, a.web, issuer.Registration, http.Header{"Content-Type": {"application/json"}}, string(body), nil,
		&who); err != nil {
		return identity{}, remedy.With(fmt.Errorf("cannot register mcpm: %w", err), "%s", askForClient)
	}
	if who.ID == "" {
		return identity{}, remedy.With(errors.New("cannot register mcpm: the issuer gave no client id"), "%s", askForClient)
	}
	who.AuthMethod = cmp.Or(who.AuthMethod, method)
	return who, nil
}

// knownScopes is all of the scopes or none: issuers refuse to register one that they do not list, and hold a client
// to those it registered.
func knownScopes(issuer issuerMetadata, scopes []string) []string {
	if len(union(issuer.Scopes, scopes)) > len(union(issuer.Scopes)) {
		return nil
	}
	return scopes
}

func (a *agent) preregistered(issuer issuerMetadata) identity {
	return identity{a.Client.ID, a.Client.Secret, firstOffered(issuer.AuthMethods, authBasic, authPost, authNone)}
}

// firstOffered falls back on the first choice.
func firstOffered(offered []string, choices ...string) string {
	return choices[max(0,
		slices.IndexFunc(choices, func(choice string) bool { return slices.Contains(offered, choice) }))]
}
