package eval

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

var oauthBlock = blockKind{
	name: "oauth",
	attributes: []string{
		"assume_pkce", "client_id", "client_metadata_url", "client_secret", "grant", "issuer", "omit_resource",
		"redirect_port", "scopes",
	},
	naming: unnamed,
}

// decodeBridge evaluates tls_pin, resume and oauth. They apply to a server that has a url, or whose source is an
// MCP registry entry that may resolve to a URL.
func (e *evaluator) decodeBridge(server *stack.Server, block *hclsyntax.Block, attrs hclsyntax.Attributes) {
	server.TLSPin, server.Resume = e.tlsPin(attrs["tls_pin"]), e.Bool(attrs["resume"])
	for _, oauth := range e.nestedBlocks(block, oauthBlock) {
		server.OAuth = e.oauth(oauth)
	}
	switch fromRegistry := server.Package != nil && server.Package.Source.Kind == stack.MCPRegistryKind; {
	case !server.NeedsBridge():
	case attrs["url"] == nil && !fromRegistry:
		e.Fail(server.Range, fmt.Sprintf("Server %q has no url", server.Name),
			"Remove tls_pin, resume and oauth, which apply only to a url.")
	case server.Launch == stack.LaunchDirect:
		e.Fail(server.Range, fmt.Sprintf(`Server %q has launch = "direct"`, server.Name),
			"A secret in a header, tls_pin, resume and oauth need mcpm between the client and the URL. "+useManagedLaunch+".")
	}
}

// tlsPin evaluates the digest of a server's public key. It also accepts curl's spelling, "sha256//BASE64".
func (e *evaluator) tlsPin(attr *hclsyntax.Attribute) string {
	const sha256Size = 32
	pin, ok := e.String(attr)
	encoded, prefixed := strings.CutPrefix(strings.Replace(pin, "sha256//", "sha256:", 1), "sha256:")
	digest, err := base64.StdEncoding.DecodeString(encoded)
	if ok && (!prefixed || err != nil || len(digest) != sha256Size) {
		e.FailWrongType(attr, "the digest of a public key", `"sha256:BASE64"`)
	}
	return pin
}

func (e *evaluator) oauth(block *hclsyntax.Block) *stack.OAuth {
	attrs := block.Body.Attributes
	oauth := &stack.OAuth{
		Grant: attribute.Choice(e.Reader, attrs["grant"], stack.AuthorizationCode,
			stack.AuthorizationCode, stack.ClientCredentials),
		RedirectPort: e.WholeNumber(attrs["redirect_port"], 1, 65535, 8765),
	}
	oauth.ClientID, _ = e.String(attrs["client_id"])
	if text, ok := e.String(attrs["client_metadata_url"]); ok {
		oauth.MetadataURL = text
		e.checkURL(text, attrs["client_metadata_url"].Expr.Range())
	}
	if text, ok := e.String(attrs["issuer"]); ok {
		oauth.Issuer = text
		e.checkURL(text, attrs["issuer"].Expr.Range())
	}
	oauth.AssumePKCE, oauth.OmitResource = e.Bool(attrs["assume_pkce"]), e.Bool(attrs["omit_resource"])
	scopes, _ := e.TextList(attrs["scopes"], attribute.Allow())
	for _, scope := range scopes {
		oauth.Scopes = append(oauth.Scopes, strings.Fields(scope.String())...)
	}
	if value, ok := e.Value(attrs["client_secret"], attribute.Allow(attribute.Secret)); ok {
		oauth.ClientSecret, _ = attribute.TextOf(value)
		if len(oauth.ClientSecret.Refs()) == 0 {
			e.Fail(attrs["client_secret"].NameRange, "client_secret must be a secret",
				"The stack is meant to be committed. Write secret.NAME.")
		}
	}
	switch {
	case oauth.Grant == stack.ClientCredentials && (attrs["client_id"] == nil || attrs["client_secret"] == nil):
		e.Fail(block.DefRange(), "The grant "+strconv.Quote(string(oauth.Grant))+" needs a client",
			"Give it a client_id and a client_secret.")
	case attrs["client_secret"] != nil && attrs["client_id"] == nil:
		e.Fail(block.DefRange(), "A client_secret needs a client_id", "Give the id that came with it.")
	}
	return oauth
}
