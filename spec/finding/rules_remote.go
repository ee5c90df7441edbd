package finding

// These rules are about a remote server's sign-in.
const (
	NoPKCE             Rule = "no-pkce"
	NoResourceMetadata Rule = "no-resource-metadata"
	TokenAudience      Rule = "token-audience"
)
