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
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"mcpm/guard/remote/web"
)

const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"

	// maxLeeway is how long before its end a token is renewed, unless that is over a tenth of its life.
	maxLeeway = time.Minute
	// maxSeconds keeps an issuer's figure from overflowing a Duration.
	maxSeconds = 1 << 30
)

// identity is a client as an issuer knows it, in the words of RFC 7591.
type identity struct {
	ID         string `json:"client_id"`
	Secret     string `json:"client_secret,omitempty"`
	AuthMethod string `json:"token_endpoint_auth_method,omitempty"`
}

// issuerError is an issuer's refusal. Its text is fit to print.
type issuerError struct {
	code, text string
}

func (e issuerError) Error() string { return "the issuer answered " + e.text }

func codeOf(err error) string {
	refused, _ := errors.AsType[issuerError](err)
	return refused.code
}

// post sends a body to one of the issuer's endpoints and decodes the answer, if one is wanted.
func post[T any](
	ctx context.Context, client *web.Client, endpoint string, header http.Header, body string, secrets []string,
	answer *T,
) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(body))
	if err != nil {
		return fmt.Errorf("the issuer's endpoint %q is not a URL", web.Excerpt(endpoint))
	}
	// Without GetBody, net/http cannot send a code or a refresh token a second time.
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
	case answer != nil && json.Unmarshal(data, answer) != nil:
		return issuerError{text: "with something other than the JSON that OAuth asks for"}
	}
	return nil
}

// postForm is post for the endpoints at which a client proves who it is.
func postForm[T any](
	ctx context.Context, client *web.Client, endpoint string, who identity, form url.Values, answer *T,
) error {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	basic := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(who.ID) + ":" + url.QueryEscape(who.Secret)))
	switch {
	case who.Secret == "" || who.AuthMethod == authNone:
		form.Set("client_id", who.ID)
	case who.AuthMethod == authPost:
		form.Set("client_id", who.ID)
		form.Set("client_secret", who.Secret)
	default:
		header.Set("Authorization", "Basic "+basic)
	}
	secrets := []string{
		who.Secret, basic, form.Get("code"), form.Get("code_verifier"), form.Get("device_code"), form.Get("refresh_token"),
		form.Get("token"),
	}
	return post(ctx, client, endpoint, header, form.Encode(), secrets, answer)
}

// redeem asks the token endpoint, and returns the grant with the new tokens.
func (a *agent) redeem(ctx context.Context, g grant, form url.Values) (*grant, error) {
	var answer struct {
		AccessToken  string      `json:"access_token"`
		RefreshToken string      `json:"refresh_token"`
		Type         string      `json:"token_type"`
		ExpiresIn    json.Number `json:"expires_in"`
	}
	form.Set("resource", g.Resource)
	if err := postForm(ctx, a.web, g.TokenEndpoint, g.Client, form, &answer); err != nil {
		return nil, err
	}
	if answer.AccessToken == "" || !httpguts.ValidHeaderFieldValue(answer.AccessToken) ||
		!strings.EqualFold(cmp.Or(answer.Type, "bearer"), "bearer") {
		return nil, issuerError{text: "with no bearer token"}
	}
	g.AccessToken, g.RefreshToken, g.RenewAt = answer.AccessToken, cmp.Or(answer.RefreshToken,
		g.RefreshToken), time.Time{}
	if life := seconds(answer.ExpiresIn); life > 0 {
		// The wall clock goes on while the machine sleeps; the monotonic one may not.
		g.RenewAt = time.Now().Add(life - min(life/10, maxLeeway)).Round(0)
	}
	return &g, nil
}

// seconds is zero for a figure that is absent.
func seconds(figure json.Number) time.Duration {
	value, _ := figure.Float64()
	return time.Duration(min(max(value, 0), maxSeconds) * float64(time.Second))
}

func newGrant(found Discovery, who identity, scopes []string) grant {
	return grant{
		Issuer: found.issuer.Issuer, Resource: found.Resource, TokenEndpoint: found.issuer.Token,
		RevocationEndpoint: found.issuer.Revocation,
		Client:             who, Scopes: scopes,
	}
}

// withScopes leaves the parameter out when there are none, so that the issuer's default holds.
func withScopes(form url.Values, scopes []string) url.Values {
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	return form
}
