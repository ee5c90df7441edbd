package oauth

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
	"mcpm/spec/syntax"
)

// resourceMetadata is the protected resource metadata of RFC 9728.
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// issuerMetadata is the authorization server metadata of RFC 8414 and OpenID Connect Discovery.
type issuerMetadata struct {
	Issuer              string   `json:"issuer"`
	Authorization       string   `json:"authorization_endpoint"`
	DeviceAuthorization string   `json:"device_authorization_endpoint"`
	Token               string   `json:"token_endpoint"`
	Registration        string   `json:"registration_endpoint"`
	Revocation          string   `json:"revocation_endpoint"`
	Scopes              []string `json:"scopes_supported"`
	Grants              []string `json:"grant_types_supported"`
	AuthMethods         []string `json:"token_endpoint_auth_methods_supported"`
	ChallengeMethods    []string `json:"code_challenge_methods_supported"`
	SendsIssuer         bool     `json:"authorization_response_iss_parameter_supported"`
	TakesClientMetadata bool     `json:"client_id_metadata_document_supported"`
}

// fetchResource fetches the server's metadata, trying the URL from its challenge first. It returns nil if there is
// none.
func (f *flow) fetchResource(ctx context.Context, challengeURL string) (*resourceMetadata, error) {
	server := f.web.Server()
	root := origin(server) + "/.well-known/oauth-protected-resource"
	addresses := []string{root + trimmedPath(server), root}
	if challengeURL != "" {
		addresses = slices.Insert(addresses, 0, challengeURL)
	}
	metadata, err := fetchFirst(ctx, f.web, addresses, func(m *resourceMetadata) bool { return m.Resource != "" })
	switch {
	case metadata == nil:
		return nil, err
	case !resourceCovers(metadata.Resource, server):
		return nil, remedy.With(
			fmt.Errorf("the metadata of %s is for another resource, %s", server.Host, web.Excerpt(metadata.Resource)),
			"Check url in the stack")
	case len(metadata.Issuers) == 0:
		return nil, remedy.With(fmt.Errorf("the metadata of %s names no issuer", server.Host), "Tell the server's owner")
	}
	return metadata, nil
}

// fetchIssuer fetches the issuer's metadata. It returns nil if there is none.
func (f *flow) fetchIssuer(ctx context.Context, issuer string) (*issuerMetadata, error) {
	parsed, err := web.ParseURL(issuer)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot use the issuer %s: %w", web.Excerpt(issuer), err),
			"Tell the server's owner")
	}
	root, path := origin(parsed), trimmedPath(parsed)
	metadata, err := fetchFirst(ctx, f.web, []string{
		root + "/.well-known/oauth-authorization-server" + path,
		root + "/.well-known/openid-configuration" + path,
		root + path + "/.well-known/openid-configuration",
	}, func(m *issuerMetadata) bool { return m.Issuer != "" })
	if metadata == nil || sameIssuer(metadata.Issuer, issuer) {
		return metadata, err
	}
	// Any host can claim any name, so an exception holds only for metadata from the issuer's own host or the server's.
	named, err := web.ParseURL(metadata.Issuer)
	canExcept := err == nil && (web.SameOrigin(parsed, named) || web.SameOrigin(parsed, f.web.Server()))
	if canExcept && sameIssuer(metadata.Issuer, f.Exceptions.Issuer) {
		return metadata, nil
	}
	mismatch := fmt.Errorf("the metadata of the issuer %s names a different issuer, %s",
		web.Excerpt(issuer), web.Excerpt(metadata.Issuer))
	if !canExcept {
		return nil, remedy.With(mismatch, "Tell the server's owner")
	}
	return nil, remedy.With(mismatch,
		"If you know that issuer, give the server the block oauth { issuer = %s }, and run `mcpm apply`",
		syntax.Quote(web.Excerpt(metadata.Issuer)))
}

// sameIssuer ignores a trailing slash, because a URL names the same document with or without it.
func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// fetchFirst fetches the addresses in order, and returns the first document that isDocument accepts. It skips other
// responses, because many sites answer every path with a web page. A failed request is an error, since that address
// might have named a different issuer than the next address does.
func fetchFirst[T any](
	ctx context.Context, client *web.Client, addresses []string, isDocument func(*T) bool,
) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, address := range slices.Compact(addresses) {
		response, err := client.Get(ctx, address)
		if err != nil {
			return nil, err
		}
		body, err := readDocument(response)
		if err != nil {
			return nil, err
		}
		if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
			return nil, remedy.With(fmt.Errorf("%s answered HTTP %d when asked for its metadata",
				web.Excerpt(response.Request.URL.Host), response.StatusCode),
				"Try again later")
		}
		document := new(T)
		if response.StatusCode == http.StatusOK && json.Unmarshal(body, document) == nil && isDocument(document) {
			return document, nil
		}
	}
	return nil, nil
}

// readDocument reads up to maxDocument bytes of a body. A longer document is truncated, and then fails to parse.
func readDocument(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDocument))
	if err != nil {
		return nil, remedy.With(fmt.Errorf("the response from %s was interrupted: %s",
			web.Excerpt(response.Request.URL.Host), web.Excerpt(err.Error())),
			"Try again")
	}
	return body, nil
}

// resourceCovers reports whether resource is the server's URL or a parent path of it.
func resourceCovers(resource string, server *url.URL) bool {
	parsed, err := url.Parse(resource)
	return err == nil && web.SameOrigin(parsed, server) &&
		strings.HasPrefix(trimmedPath(server)+"/", trimmedPath(parsed)+"/")
}

func origin(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(u.Host) }

func trimmedPath(u *url.URL) string { return strings.TrimSuffix(u.EscapedPath(), "/") }

// resourceURL returns the URL without its query, which may contain a key.
func resourceURL(u *url.URL) string { return origin(u) + trimmedPath(u) }
