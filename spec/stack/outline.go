package stack

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

// BlockLines returns the line on which each block starts. The key is "KIND.LABEL", or "KIND" for a block without a
// label.
func BlockLines(file diag.File) map[string]int {
	lines := map[string]int{}
	body, problems := syntax.Parse(file)
	if problems.HasErrors() {
		return lines
	}
	for _, block := range body.Blocks {
		if key := strings.Join(append([]string{block.Type}, block.Labels...), "."); lines[key] == 0 {
			lines[key] = block.TypeRange.Start.Line
		}
	}
	return lines
}

// NameOf returns the name in a file's stack block, or "" if there is no valid name. It reads only tokens, so it
// works despite errors elsewhere in the file.
func NameOf(data []byte) string {
	text := diag.File{Data: data[:min(len(data), syntax.MaxFileSize)]}.Text()
	tokens, _ := hclsyntax.LexConfig(text, FileName, hcl.InitialPos)
	tokens = slices.DeleteFunc(tokens, func(token hclsyntax.Token) bool {
		return token.Type == hclsyntax.TokenOQuote || token.Type == hclsyntax.TokenCQuote
	})
	for ; len(tokens) >= 3; tokens = tokens[1:] {
		kind, name, brace := tokens[0], string(tokens[1].Bytes), tokens[2]
		if kind.Type == hclsyntax.TokenIdent && string(kind.Bytes) == "stack" && brace.Type == hclsyntax.TokenOBrace &&
			CheckName(name) == nil {
			return name
		}
	}
	return ""
}

// Words returns the tokens of a file without its comments and line breaks. Two files with the same words mean the same.
func Words(data []byte) (words []string) {
	text := diag.File{Data: data[:min(len(data), syntax.MaxFileSize)]}.Text()
	tokens, _ := hclsyntax.LexConfig(text, FileName, hcl.InitialPos)
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			words = append(words, string(token.Bytes))
		}
	}
	return words
}
