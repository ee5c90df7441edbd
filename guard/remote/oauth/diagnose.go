package oauth

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/remote/web"
	"mcpm/spec/finding"
)

// Diagnose returns warnings about a server's OAuth setup and its stored token. The caller must set their Address.
// It sends no credential, and config.Store may be nil. If it fails, it still returns the findings made so far.
func Diagnose(ctx context.Context, config Config) ([]finding.Finding, error) {
	var findings []finding.Finding
	warn := func(rule finding.Rule, message, advice string) {
		findings = append(findings, finding.Finding{
			Rule: rule, Severity: finding.Warning, Message: message, Remedy: advice,
		})
	}
	if f := (&flow{Config: config}); config.Store != nil {
		stored, err := f.read(ctx)
		if err != nil {
			return nil, err
		}
		if g := stored.Grant; g != nil && f.matchesConfig(stored) {
			if others := otherAudiences(g); len(others) > 0 {
				warn(finding.TokenAudience,
					fmt.Sprintf("the stored token is for %s, not for %s", web.Excerpt(strings.Join(others, ", ")),
						web.Excerpt(g.Resource)),
					"The server could use it there. Sign out, and ask its owner for tokens that are bound to the server.")
			}
		}
	}
	discovery, err := Discover(ctx, config)
	if err != nil {
		return findings, err
	}
	if discovery.Required && !discovery.ResourceMetadata {
		warn(finding.NoResourceMetadata, "the server asks for a token and publishes no resource metadata",
			"mcpm assumes that the server is its own issuer. If the server wants a key instead, set the key in headers.")
	}
	if discovery.Issuer != "" && !discovery.PKCE && !config.Client.Credentials {
		warn(finding.NoPKCE, fmt.Sprintf("the issuer %s does not offer PKCE with S256", web.Excerpt(discovery.Issuer)),
			"mcpm does not sign in without it. "+advicePKCE+".")
	}
	return findings, nil
}

// otherAudiences returns the audiences of a JWT access token if they do not include the resource. It returns nil
// for an opaque token.
func otherAudiences(g *grant) []string {
	parts := strings.Split(g.AccessToken, ".")
	if len(parts) != 3 {
		return nil
	}
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	var claims struct {
		Audience json.RawMessage `json:"aud"`
	}
	// The claim is either one string or a list of strings.
	audiences := make([]string, 1)
	if json.Unmarshal(payload, &claims) != nil ||
		json.Unmarshal(claims.Audience, &audiences[0]) != nil && json.Unmarshal(claims.Audience, &audiences) != nil {
		return nil
	}
	if slices.ContainsFunc(audiences, func(audience string) bool {
		return strings.TrimSuffix(audience, "/") == strings.TrimSuffix(g.Resource, "/")
	}) {
		return nil
	}
	return audiences
}
