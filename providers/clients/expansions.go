package clients

// Expansions is a set of the kinds of reference that a client expands before it starts a server.
type Expansions uint8

// These are the kinds of reference.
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
