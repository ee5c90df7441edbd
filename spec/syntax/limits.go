package syntax

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
)

// These limits are checked on the tokens, before parsing. The parser recurses for each level of nesting, and Go cannot
// recover from a stack overflow. The parser also takes quadratic time in the pieces of a string and the digits of a
// number.
const (
	// MaxDepth limits the brackets, quotes and operators around any one value.
	MaxDepth = 64
	// maxPieces limits the lines, interpolations and $ or % signs in a string.
	maxPieces = 2000
	maxDigits = 32
)

// openBracket is a bracket or a quote that is still open.
type openBracket struct {
	closer hclsyntax.TokenType
	// itemDepth is the depth at which each item inside the bracket starts. depthAfter is the depth once the bracket is
	// closed.
	itemDepth, depthAfter int
	// pieces counts the parts of a string so far. See maxPieces.
	pieces int
}

// nesting tracks the depth of the syntax tree at the current token.
type nesting struct {
	open  []openBracket
	depth int
}

// checkLimits returns a problem for the first token that exceeds a limit, or nil.
func checkLimits(filename string, text []byte) *hcl.Diagnostic {
	tokens, _ := hclsyntax.LexConfig(text, filename, hcl.InitialPos) // The parser will report bad tokens.
	n := nesting{open: []openBracket{{closer: hclsyntax.TokenNil}}}
	for _, token := range tokens {
		n.step(token.Type)
		switch {
		case n.depth > MaxDepth:
			return diag.At(token.Range, "Nested too deeply", fmt.Sprintf(
				"Brackets, quotes and operators can be %d deep. Close what was left open above, or write the value "+
					"more simply.", MaxDepth))
		case n.innermost().pieces > maxPieces:
			return diag.At(token.Range, "String has too many pieces", fmt.Sprintf(
				"A string can have %d lines, interpolations and $ or %% signs. Close it if it was left open, or shorten it.",
				maxPieces))
		case token.Type == hclsyntax.TokenNumberLit && len(token.Bytes) > maxDigits:
			return diag.At(token.Range, "Number is too long", "Put it in quotes.")
		case token.Type == hclsyntax.TokenLessThan && bytes.HasPrefix(text[token.Range.Start.Byte:], []byte("<<")):
			return diag.At(token.Range, "Invalid start of a heredoc",
				"Write <<EOT or <<-EOT at the very end of its line, with no space after it.")
		}
	}
	return nil
}

func (n *nesting) innermost() *openBracket { return &n.open[len(n.open)-1] }

// step updates the depth for one token. An operator adds a level until its item ends, at a comma or an equals sign.
func (n *nesting) step(token hclsyntax.TokenType) {
	switch token {
	case n.innermost().closer:
		n.depth = n.innermost().depthAfter
		n.open = n.open[:len(n.open)-1]
	case hclsyntax.TokenOBrace:
		n.enter(hclsyntax.TokenCBrace, n.depth)
	case hclsyntax.TokenOParen:
		n.enter(hclsyntax.TokenCParen, n.depth)
	case hclsyntax.TokenOQuote:
		n.enter(hclsyntax.TokenCQuote, n.depth)
	case hclsyntax.TokenOHeredoc:
		n.enter(hclsyntax.TokenCHeredoc, n.depth)
	case hclsyntax.TokenTemplateInterp:
		n.innermost().pieces++
		n.enter(hclsyntax.TokenTemplateSeqEnd, n.depth)
	case hclsyntax.TokenOBrack: // a[b][c] nests in the syntax tree, although its brackets do not.
		n.enter(hclsyntax.TokenCBrack, n.depth+1)
	case hclsyntax.TokenTemplateControl: // %{if a}%{if b} nests in the same way.
		n.enter(hclsyntax.TokenTemplateSeqEnd, n.depth+1)
	case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
		n.innermost().pieces++
	case hclsyntax.TokenComma, hclsyntax.TokenEqual:
		n.depth = n.innermost().itemDepth
	case hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenAnd, hclsyntax.TokenOr,
		hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		n.depth++
	default:
	}
}

func (n *nesting) enter(closer hclsyntax.TokenType, depthAfter int) {
	n.depth++
	n.open = append(n.open, openBracket{closer: closer, itemDepth: n.depth, depthAfter: depthAfter})
}
