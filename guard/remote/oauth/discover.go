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

// Discovery holds the sign-in settings that a server publishes.
type Discovery struct {
	// Required is true if the server refused a request that had no token.
	Required bool
	// ResourceMetadata is true if the server publishes protected resource metadata (RFC 9728).
	ResourceMetadata bool
	// Resource is the audience that tokens are requested for.
	Resource string
	// Issuer is empty if no metadata names an issuer.
	Issuer string
	// PKCE is true if the issuer supports PKCE with S256.
	PKCE bool

	// scopes are those that the server suggests, and issuer holds the issuer's endpoints.
	scopes []string
	issuer issuerMetadata
}

// Discover asks a server how to sign in to it, without sending any credential. If the server names several issuers,
// it picks config.Issuer, or else the first. A different issuer is not an error, so that the caller can report the
// change.
func Discover(ctx context.Context, config Config) (Discovery, error) {
	f, err := newFlow(config)
	if err != nil {
		return Discovery{}, err
	}
	defer f.web.Close()
	authChallenge, err := f.requestChallenge(ctx)
	if err != nil {
		return Discovery{}, err
	}
	return f.discover(ctx, authChallenge)
}

// requestChallenge sends a request without a token, and returns the server's challenge, or nil if there is none.
func (f *flow) requestChallenge(ctx context.Context) (*challenge, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	method, address := http.MethodPost, f.URL
	body := string(frame.Request(frame.Value("1"), mcp.Discover, frame.Value("{"+mcp.StatelessParams("{}")+"}")))
	const maxAttempts = 3 // The first request, one after a redirect, and one with GET.
	for range maxAttempts {
		request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header = http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			mcp.RevisionHeader: {mcp.StatelessRevision}, mcp.MethodHeader: {mcp.Discover},
		}
		response, err := f.web.Do(request)
		if err != nil {
			return nil, err
		}
		response.Body.Close()
		switch status, redirect := response.StatusCode, web.SlashRedirect(response); {
		case status == http.StatusUnauthorized:
			return new(parseChallenge(response.Header.Values("WWW-Authenticate"))), nil
		case redirect != nil:
			address = redirect.String()
		case method == http.MethodPost && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed):
			method, body = http.MethodGet, "" // A legacy SSE server accepts only GET at its URL.
		default:
			return nil, nil
		}
	}
	return nil, nil
}

// discover fetches the server's metadata and its issuer's metadata. authChallenge is nil if the server asked for no
// token.
func (f *flow) discover(ctx context.Context, authChallenge *challenge) (Discovery, error) {
	discovery := Discovery{Required: authChallenge != nil, Resource: resourceURL(f.web.Server())}
	authChallenge = cmp.Or(authChallenge, &challenge{})
	resource, err := f.fetchResource(ctx, authChallenge.Metadata)
	if err != nil || resource == nil && !discovery.Required {
		return discovery, err
	}
	discovery.scopes = authChallenge.Scopes
	// In MCP revision 2025-03-26, a server publishes no resource metadata and is its own issuer.
	issuer := origin(f.web.Server())
	if resource != nil {
		discovery.ResourceMetadata, discovery.Resource, issuer = true, resource.Resource, resource.Issuers[0]
		if slices.Contains(resource.Issuers, f.Issuer) {
			issuer = f.Issuer
		}
		if len(discovery.scopes) == 0 {
			discovery.scopes = resource.Scopes
		}
	}
	metadata, err := f.fetchIssuer(ctx, issuer)
	switch {
	case err != nil:
		return discovery, err
	case metadata != nil:
		discovery.issuer, discovery.Issuer = *metadata, metadata.Issuer
		discovery.PKCE = slices.Contains(metadata.ChallengeMethods, "S256") || f.Exceptions.AssumePKCE
	case resource != nil:
		return discovery, remedy.With(fmt.Errorf("the issuer %s publishes no metadata", web.Excerpt(issuer)),
			"Tell the server's owner")
	default:
		discovery.issuer = issuerMetadata{
			Issuer: issuer, Authorization: issuer + "/authorize", Token: issuer + "/token",
			Registration: issuer + "/register",
		}
	}
	return discovery, nil
}

// discoverExpected is like discover, but fails if the server names no issuer, or an issuer other than the one in the
// lock.
func (f *flow) discoverExpected(ctx context.Context, authChallenge *challenge) (Discovery, error) {
	discovery, err := f.discover(ctx, authChallenge)
	switch {
	case err != nil:
		return discovery, err
	case discovery.issuer.Issuer == "":
		return discovery, remedy.With(fmt.Errorf("%s asks for no sign-in and names no issuer", f.web.Server().Host),
			"Use the server without signing in")
	case f.Issuer != "" && discovery.issuer.Issuer != f.Issuer:
		return discovery, remedy.With(fmt.Errorf("the server now names the issuer %s, and the lock has %s",
			web.Excerpt(discovery.issuer.Issuer), web.Excerpt(f.Issuer)),
			"If its owner confirms the change, run `mcpm lock --probe` for the server, and then `mcpm apply`")
	}
	return discovery, nil
}

// scopes returns the configured scopes, or else the scopes that the server suggests.
func (f *flow) scopes(discovery Discovery) []string {
	if len(f.Scopes) > 0 {
		return f.Scopes
	}
	return discovery.scopes
}
