package yaml

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/token"

	"mcpm/providers/clients/tree"
)

// These limits are checked before the parser runs. The parser's time is quadratic in a map's keys, and it stores
// the full path of keys with each node.
const (
	maxBytes    = 1 << 20
	maxTokens   = 50_000
	maxKeys     = 2_000
	maxKeyBytes = 256
	maxDepth    = 32
)

// These limits apply to a document with every alias expanded.
const (
	maxExpanded = 4 * maxBytes
	maxValues   = 4 * maxTokens
)

// checkText rejects text that is too large, that would slow the lexer down, or that has characters which YAML forbids.
func checkText(text string) error {
	if len(text) > maxBytes {
		return &tree.Error{Reason: fmt.Sprintf("the file is larger than %d MiB, the limit for YAML", maxBytes>>20)}
	}
	// At each <, the lexer scans the rest of the run of < characters for a merge key, which takes quadratic time.
	if i := strings.Index(text, strings.Repeat("<", maxKeyBytes+1)); i >= 0 {
		return &tree.Error{Offset: i, Reason: fmt.Sprintf("more than %d < characters are in a row", maxKeyBytes)}
	}
	for i, r := range text {
		if _, size := utf8.DecodeRuneInString(text[i:]); r == utf8.RuneError && size == 1 {
			return &tree.Error{Offset: i, Reason: "the text is not UTF-8"}
		}
		if r < ' ' && !strings.ContainsRune(whiteSpace, r) {
			return &tree.Error{Offset: i, Reason: "YAML does not allow this control character"}
		}
		if r == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			return &tree.Error{Offset: i, Reason: "a line ends in CR alone, not in LF or CRLF"}
		}
	}
	return nil
}

// checkTokens enforces the limits on the number of tokens, on keys and on nesting.
func (f *File) checkTokens(tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		return f.errorAt(tokens[maxTokens], fmt.Sprintf("the file has more than %d YAML tokens", maxTokens))
	}
	var open blocks
	var previous *token.Token
	flowDepth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.MappingStartType, token.SequenceStartType:
			flowDepth++
		case token.MappingEndType, token.SequenceEndType:
			flowDepth = max(flowDepth-1, 0)
		case token.SequenceEntryType, token.MappingKeyType:
			open.enter(t.Position.Column)
		case token.MappingValueType:
			key := cmp.Or(previous, t)
			if len(key.Value) > maxKeyBytes {
				return f.errorAt(key, fmt.Sprintf("a key is longer than %d bytes", maxKeyBytes))
			}
			if flowDepth == 0 && open.countKey(key.Position.Column) > maxKeys {
				return f.errorAt(key, fmt.Sprintf("a map has more than %d keys", maxKeys))
			}
		case token.CommentType:
			continue
		default:
		}
		if flowDepth+len(open) > maxDepth {
			return f.errorAt(t, fmt.Sprintf("values are nested more than %d levels deep", maxDepth))
		}
		previous = t
	}
	return nil
}

// blocks is the stack of block containers around a token.
type blocks []block

// block is a map or list that is written with indentation. keys counts the keys seen in it so far.
type block struct{ column, keys int }

// enter makes the container at the given column the innermost.
func (b *blocks) enter(column int) *block {
	open := *b
	for len(open) > 0 && open[len(open)-1].column > column {
		open = open[:len(open)-1]
	}
	if len(open) == 0 || open[len(open)-1].column < column {
		open = append(open, block{column: column})
	}
	*b = open
	return &open[len(open)-1]
}

// countKey counts one more key in the container at the given column, and returns that container's total.
func (b *blocks) countKey(column int) int {
	innermost := b.enter(column)
	innermost.keys++
	return innermost.keys
}
