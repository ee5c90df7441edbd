package clients

// Expansions is a set of the kinds of reference that a client fills in before it starts a server.
type Expansions uint8

// The kinds of reference.
const (
	// Braces is ${NAME} and ${NAME:-default}.
	Braces Expansions = 1 << iota
	// BareNames is $NAME.
	BareNames
	// EnvPrefix is ${env:NAME}.
	EnvPrefix
	// EditorVariables is ${workspaceFolder}, ${userHome}, ${input:ID} and the like.
	EditorVariables
	// OpenCodeBraces is {env:NAME} and {file:PATH}.
	OpenCodeBraces
	// ContinueSecrets is ${{ secrets.NAME }}.
	ContinueSecrets
	// Tilde is a ~ at the start of an argument.
	Tilde
)

// Has reports whether the set has any of the kinds.
func (e Expansions) Has(kinds Expansions) bool { return e&kinds != 0 }

// PassesEnvironment reports whether the client hands its servers the variables that their entries do not name.
func (c *Client) PassesEnvironment() bool {
	return c.withheld.allBut == nil && c.user.format.passEnv == ""
}

// MergesScopes reports whether the client combines the user's and the project's entries of one name, key by key.
func (c *Client) MergesScopes() bool { return c.loading.merges }
