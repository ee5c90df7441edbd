package stack

// Bridge holds the settings of a URL server that a client's own entry cannot express, so mcpm has to relay the
// connection.
type Bridge struct {
	// SecretHeaders are the headers whose values refer to a secret.
	SecretHeaders map[string]Text `json:"secret_headers,omitempty"`
	// TLSPin is the digest of the public key that the server must present.
	TLSPin string `json:"tls_pin,omitempty"`
	// Resume has no effect but to make clients reach the URL through mcpm. The bridge always resumes a broken stream.
	Resume bool `json:"resume,omitempty"`
	// OAuth is nil unless the stack has settings for the sign-in.
	OAuth *OAuth `json:"oauth,omitempty"`
}

// NeedsBridge reports whether any of the settings is in use, so that clients must reach the URL through mcpm.
func (b Bridge) NeedsBridge() bool {
	return len(b.SecretHeaders) > 0 || b.TLSPin != "" || b.Resume || b.OAuth != nil
}

// Texts returns the values that can refer to a secret.
func (b Bridge) Texts() []Text {
	var texts []Text
	for _, value := range b.SecretHeaders {
		texts = append(texts, value)
	}
	if b.OAuth != nil {
		texts = append(texts, b.OAuth.ClientSecret)
	}
	return texts
}

// OAuthGrant is an OAuth grant type.
type OAuthGrant string

// These are the supported grant types.
const (
	AuthorizationCode OAuthGrant = "authorization_code"
	ClientCredentials OAuthGrant = "client_credentials"
)

// OAuth says how mcpm signs in to a server. Without a client ID or a metadata URL, mcpm registers itself dynamically.
type OAuth struct {
	Grant        OAuthGrant `json:"grant"`
	ClientID     string     `json:"client_id,omitempty"`
	ClientSecret Text       `json:"client_secret,omitempty"`
	MetadataURL  string     `json:"client_metadata_url,omitempty"`
	RedirectPort int        `json:"redirect_port,omitempty"`
	Scopes       []string   `json:"scopes,omitempty"`
	OAuthExceptions
}

// OAuthExceptions switch off checks of the OAuth specifications, for an issuer that does not follow them.
type OAuthExceptions struct {
	// Issuer is the name that the issuer's metadata may give, although the server announces another.
	Issuer string `json:"issuer,omitempty"`
	// AssumePKCE allows an issuer whose metadata does not list PKCE. mcpm still uses PKCE.
	AssumePKCE bool `json:"assume_pkce,omitempty"`
	// OmitResource leaves out the parameter that asks for a token for this server alone.
	OmitResource bool `json:"omit_resource,omitempty"`
}

// SetHeaders stores in r the headers that refer to no secret, and returns the headers that do.
func (r *Remote) SetHeaders(headers map[string]Text) (secret map[string]Text) {
	for name, value := range headers {
		if len(value.Refs()) > 0 {
			secret = setKey(secret, name, value)
		} else {
			r.Headers = setKey(r.Headers, name, value.String())
		}
	}
	return secret
}

// setKey sets a key in a map that may be nil, and returns the map.
func setKey[V any](values map[string]V, key string, value V) map[string]V {
	if values == nil {
		values = map[string]V{}
	}
	values[key] = value
	return values
}
