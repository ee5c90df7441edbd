package resource

import (
	"mcpm/spec/credential"
	"mcpm/spec/stack"
)

// ShowText returns a text for display, with path.root filled in. A secret appears as ${secret.NAME}.
func ShowText(text stack.Text, root string) string { return text.Bind(stack.RefRoot, root).String() }

// ShowCommand returns the words of a command for display, with any credential in them hidden.
func ShowCommand(words []stack.Text, root string) []string {
	var shown []string
	for _, word := range words {
		shown = append(shown, ShowText(word, root))
	}
	return credential.HideArguments(shown)
}
