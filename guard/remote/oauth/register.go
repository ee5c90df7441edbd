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

	adviceRegisterClient = "Register a client with the issuer, and give its id in the stack"
)

// registration is a dynamic client registration request (RFC 7591).
type registration struct {
	Name          string   `json:"client_name"`
	Kind          string   `json:"application_type"`
	RedirectURIs  []string `json:"redirect_uris"`
	Grants        []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	Scope         string   `json:"scope,omitempty"`
}

// clientIdentityFor returns the client to sign in as. It prefers a client registered in advance, then a metadata
// document, then a new registration. Registrations are not reused, because an issuer that has forgotten a client
// reports that only in the browser.
func (f *flow) clientIdentityFor(
	ctx context.Context, issuer issuerMetadata, redirect string, scopes []string, grants ...string,
) (clientIdentity, error) {
	switch {
	case f.Client.ID != "":
		return f.preregistered(issuer), nil
	case f.Client.MetadataURL != "" && issuer.TakesClientMetadata:
		return clientIdentity{ID: f.Client.MetadataURL}, nil
	case issuer.Registration == "":
		return clientIdentity{}, remedy.With(errors.New("the issuer does not let clients register themselves"),
			adviceRegisterClient)
	}
	if len(issuer.Grants) == 0 || slices.Contains(issuer.Grants, grantRefresh) {
		grants = append(grants, grantRefresh)
	}
	method := firstOffered(issuer.AuthMethods, authNone, authBasic, authPost)
	body, err := json.Marshal(registration{
		Name: "mcpm", Kind: "native", RedirectURIs: []string{redirect}, Grants: grants, ResponseTypes: []string{"code"},
		AuthMethod: method, Scope: strings.Join(scopesToRegister(issuer, scopes), " "),
	})
	if err != nil {
		return clientIdentity{}, err
	}
	var identity clientIdentity
	header := http.Header{"Content-Type": {"application/json"}}
	if err := post(ctx, f.web, issuer.Registration, header, string(body), nil, &identity); err != nil {
		return clientIdentity{}, remedy.With(fmt.Errorf("cannot register mcpm: %w", err), adviceRegisterClient)
	}
	if identity.ID == "" {
		return clientIdentity{}, remedy.With(errors.New("cannot register mcpm: the issuer gave no client id"),
			adviceRegisterClient)
	}
	identity.AuthMethod = cmp.Or(identity.AuthMethod, method)
	return identity, nil
}

// scopesToRegister returns scopes if the issuer lists them all, and otherwise nil. Issuers refuse to register a scope
// that they do not list, and registering only some of the scopes would limit the client to those.
func scopesToRegister(issuer issuerMetadata, scopes []string) []string {
	if len(union(issuer.Scopes, scopes)) > len(union(issuer.Scopes)) {
		return nil
	}
	return scopes
}

// preregistered returns the identity of the client that the stack names.
func (f *flow) preregistered(issuer issuerMetadata) clientIdentity {
	return clientIdentity{f.Client.ID, f.Client.Secret, firstOffered(issuer.AuthMethods, authBasic, authPost, authNone)}
}

// firstOffered returns the first of the choices that is in offered. If none is, it returns choices[0].
func firstOffered(offered []string, choices ...string) string {
	return choices[max(0,
		slices.IndexFunc(choices, func(choice string) bool { return slices.Contains(offered, choice) }))]
}
