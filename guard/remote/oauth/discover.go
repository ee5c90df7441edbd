package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
)

// Discovery is what a server says about signing in to it.
type Discovery struct {
	// Required is set when the server refused a request that had no token.
	Required bool
	// ResourceMetadata is set when the server publishes its metadata (RFC 9728).
	ResourceMetadata bool
	// Resource is the audience that tokens are asked for.
	Resource string
	// Issuer is empty when no metadata names one.
	Issuer string
	// PKCE is set when the issuer offers S256.
	PKCE bool

	scopes []string
	issuer issuerMetadata
}

// Discover asks a server, with no credential, how to sign in to it. Of several issuers it takes the one
// in the Config, else the first; it does not object to another, so that the caller can report the change.
func Discover(ctx context.Context, config Config) (Discovery, error) {
	a, err := newAgent(config)
	if err != nil {
		return Discovery{}, err
	}
	defer a.web.Close()
	asked, err := a.knock(ctx)
	if err != nil {
		return Discovery{}, err
	}
	return a.discover(ctx, asked)
}

// knock returns the server's challenge to a stranger, or nil if it makes none.
func (a *agent) knock(ctx context.Context) (*challenge, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	method, address := http.MethodPost, a.URL
	body := string(frame.Request(frame.Value("1"), mcp.Discover, frame.Value("{"+mcp.StatelessParams("{}")+"}")))
	for range 3 {
		request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			mcp.RevisionHeader: {mcp.StatelessRevision}, mcp.MethodHeader: {mcp.Discover},
		}
		response, err := a.web.Do(request)
		if err != nil {
			return nil, err
		}
		response.Body.Close()
		switch status, respelt := response.StatusCode, web.Respelt(response); {
		case status == http.StatusUnauthorized:
			return new(parseChallenge(response.Header.Values("WWW-Authenticate"))), nil
		case respelt != nil:
			address = respelt.String()
		case method == http.MethodPost && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed):
			method, body = http.MethodGet, "" // A legacy server knows only GET at its URL.
		default:
			return nil, nil
		}
	}
	return nil, nil
}

func (a *agent) discover(ctx context.Context, asked *challenge) (Discovery, error) {
	found := Discovery{Required: asked != nil, Resource: canonical(a.web.Server())}
	asked = cmp.Or(asked, &challenge{})
	resource, err := a.fetchResource(ctx, asked.Metadata)
	if err != nil || resource == nil && !found.Required {
		return found, err
	}
	found.scopes = asked.Scopes
	// In revision 2025-03-26 a server has no metadata and is its own issuer.
	issuer := origin(a.web.Server())
	if resource != nil {
		found.ResourceMetadata, found.Resource, issuer = true, resource.Resource, resource.Issuers[0]
		if slices.Contains(resource.Issuers, a.Issuer) {
			issuer = a.Issuer
		}
		if len(found.scopes) == 0 {
			found.scopes = resource.Scopes
		}
	}
	metadata, err := a.fetchIssuer(ctx, issuer)
	switch {
	case err != nil:
		return found, err
	case metadata != nil:
		found.issuer, found.Issuer, found.PKCE = *metadata, metadata.Issuer, slices.Contains(metadata.ChallengeMethods,
			"S256")
	case resource != nil:
		return found, remedy.With(fmt.Errorf("the issuer %s publishes no metadata", web.Excerpt(issuer)),
			"Tell the server's owner")
	default:
		found.issuer = issuerMetadata{
			Issuer: issuer, Authorization: issuer + "/authorize", Token: issuer + "/token",
			Registration: issuer + "/register",
		}
	}
	return found, nil
}

// discoverExpected is discover for those who go on to use the issuer.
func (a *agent) discoverExpected(ctx context.Context, asked *challenge) (Discovery, error) {
	found, err := a.discover(ctx, asked)
	switch {
	case err != nil:
		return found, err
	case found.issuer.Issuer == "":
		return found, remedy.With(fmt.Errorf("%s asks for no sign-in and names no issuer", a.web.Server().Host),
			"Use it without one")
	case a.Issuer != "" && found.issuer.Issuer != a.Issuer:
		return found, remedy.With(fmt.Errorf("the server now names the issuer %s, and the lock has %s",
			web.Excerpt(found.issuer.Issuer), web.Excerpt(a.Issuer)),
			"If its owner confirms the change, run `mcpm lock --probe` for the server, and then `mcpm apply`")
	}
	return found, nil
}

func (a *agent) scopes(found Discovery) []string {
	if len(a.Scopes) > 0 {
		return a.Scopes
	}
	return found.scopes
}
