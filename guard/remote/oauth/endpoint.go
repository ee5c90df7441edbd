package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"mcpm/guard/remote/web"
)

const (
	// These are the ways in which a client can authenticate at the token endpoint.
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"

	// A token is renewed maxLeeway before it expires, or after nine tenths of its lifetime if that is later.
	maxLeeway = time.Minute
	// maxSeconds keeps a number from the issuer from overflowing a time.Duration.
	maxSeconds = 1 << 30
)

// bearerTypes are the values of token_type for a bearer token. Slack sends "user" or "bot".
var bearerTypes = []string{"", "bearer", "user", "bot"}

// clientIdentity is a client as the issuer knows it. The JSON names come from RFC 7591.
type clientIdentity struct {
	ID         string `json:"client_id"`
	Secret     string `json:"client_secret,omitempty"`
	AuthMethod string `json:"token_endpoint_auth_method,omitempty"`
}

// issuerError is an error response from the issuer. Its text is safe to print.
type issuerError struct {
	code, text string
}

func (e issuerError) Error() string { return "the issuer answered " + e.text }

// codeOf returns the OAuth error code of an issuerError, or "" for any other error.
func codeOf(err error) string {
	issuerErr, _ := errors.AsType[issuerError](err)
	return issuerErr.code
}

// post sends a body to one of the issuer's endpoints, and decodes the response into reply unless reply is nil. The
// secrets are redacted from any error.
func post[T any](
	ctx context.Context, client *web.Client, endpoint string, header http.Header, body string, secrets []string,
	reply *T,
) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(body))
	if err != nil {
		return fmt.Errorf("the issuer's endpoint %q is not a URL", web.Excerpt(endpoint))
	}
	// Clearing GetBody keeps net/http from sending a code or a refresh token twice.
	request.Header, request.GetBody = header, nil
	header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	data, err := readDocument(response)
	if err != nil {
		return err
	}
	var problem struct {
		Code        string `json:"error"`
		Description string `json:"error_description"`
	}
	switch {
	case json.Unmarshal(data, &problem) == nil && problem.Code != "":
		return issuerError{
			problem.Code, web.Excerpt(strings.TrimSuffix(problem.Code+": "+problem.Description, ": "), secrets...),
		}
	case response.StatusCode/100 != 2:
		return issuerError{text: fmt.Sprintf("HTTP %d", response.StatusCode)}
	case reply != nil && json.Unmarshal(data, reply) != nil:
		return issuerError{text: "with something other than the JSON that OAuth asks for"}
	}
	return nil
}

// postForm posts a form to an endpoint that requires client authentication.
func postForm[T any](
	ctx context.Context, client *web.Client, endpoint string, identity clientIdentity, form url.Values, reply *T,
) error {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(identity.ID) + ":" +
		url.QueryEscape(identity.Secret)))
	switch {
	case identity.Secret == "" || identity.AuthMethod == authNone:
		form.Set("client_id", identity.ID)
	case identity.AuthMethod == authPost:
		form.Set("client_id", identity.ID)
		form.Set("client_secret", identity.Secret)
	default:
		header.Set("Authorization", "Basic "+basic)
	}
	secrets := []string{
		identity.Secret, basic, form.Get("code"), form.Get("code_verifier"), form.Get("device_code"),
		form.Get("refresh_token"), form.Get("token"),
	}
	return post(ctx, client, endpoint, header, form.Encode(), secrets, reply)
}

type tokenReply struct {
	AccessToken  string      `json:"access_token"`
	RefreshToken string      `json:"refresh_token"`
	Type         string      `json:"token_type"`
	ExpiresIn    json.Number `json:"expires_in"`
}

// requestTokens calls the token endpoint, and returns a copy of g, the sign-in so far, with the new tokens.
func (f *flow) requestTokens(ctx context.Context, g grant, form url.Values) (*grant, error) {
	var response struct {
		tokenReply
		// User is where Slack may put a user's tokens.
		User tokenReply `json:"authed_user"`
	}
	if err := postForm(ctx, f.web, g.TokenEndpoint, g.Client, f.withResource(form, g.Resource), &response); err != nil {
		return nil, err
	}
	reply := response.tokenReply
	if reply.AccessToken == "" {
		reply = response.User
	}
	if reply.AccessToken == "" || !httpguts.ValidHeaderFieldValue(reply.AccessToken) ||
		!slices.Contains(bearerTypes, strings.ToLower(reply.Type)) {
		return nil, issuerError{text: "with no bearer token"}
	}
	g.AccessToken, g.RenewAt = reply.AccessToken, time.Time{}
	g.RefreshToken = cmp.Or(reply.RefreshToken, g.RefreshToken)
	if lifetime := seconds(reply.ExpiresIn); lifetime > 0 {
		// Round(0) selects the wall clock, because the monotonic clock may stop while the machine sleeps.
		g.RenewAt = time.Now().Add(lifetime - min(lifetime/10, maxLeeway)).Round(0)
	}
	return &g, nil
}

// seconds converts a number of seconds. A missing number gives zero.
func seconds(number json.Number) time.Duration {
	value, _ := number.Float64()
	return time.Duration(min(max(value, 0), maxSeconds) * float64(time.Second))
}

// newGrant returns a grant that has no tokens yet.
func newGrant(discovery Discovery, identity clientIdentity, scopes []string) grant {
	return grant{
		Issuer: discovery.issuer.Issuer, Resource: discovery.Resource, TokenEndpoint: discovery.issuer.Token,
		RevocationEndpoint: discovery.issuer.Revocation,
		Client:             identity, Scopes: scopes,
	}
}

// withScopes sets the scope parameter. It omits the parameter if there are no scopes, so that the issuer uses its
// default.
func withScopes(form url.Values, scopes []string) url.Values {
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	return form
}

// withResource sets the resource parameter (RFC 8707), unless the stack says to omit it.
func (f *flow) withResource(form url.Values, resource string) url.Values {
	if !f.Exceptions.OmitResource {
		form.Set("resource", resource)
	}
	return form
}
