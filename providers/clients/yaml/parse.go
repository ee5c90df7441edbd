// Package yaml reads and edits YAML.
//
// A YAML library supplies the values and the line on which each member starts. The library does not preserve the
// exact text, so this package works out where each member ends.
package yaml

import (
	"errors"
	"slices"
	"strings"

	goyaml "github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"mcpm/providers/clients/tree"
	"mcpm/spec/lazy"
)

// File is a parsed YAML file.
type File struct {
	text        tree.Text
	lineStarts  []int
	top         *tree.Node
	hasComments bool
	// blockEnd holds, for each member of a block map or list, the end of its last line.
	blockEnd map[*tree.Node]int
	// step is the indentation of a map under its key, and listStep is that of a list.
	step, listStep string
}

// Parse reads text, which must hold at most one document. Aliases and merge keys are resolved.
func Parse(text, _ string) (tree.File, error) {
	f := &File{text: tree.Text(text)}
	top, err := f.read()
	if err != nil {
		return nil, err
	}
	if top.Kind != tree.Map {
		return nil, &tree.Error{Offset: top.Start, Reason: "expected a map of keys and values"}
	}
	return f, nil
}

// Top implements [tree.File].
func (f *File) Top() *tree.Node { return f.top }

// HasComments implements [tree.File].
func (f *File) HasComments() bool { return f.hasComments }

// read parses the file's text, fills in the file's other fields, and returns the outermost value, of any kind.
func (f *File) read() (*tree.Node, error) {
	if err := checkText(string(f.text)); err != nil {
		return nil, err
	}
	f.lineStarts = f.text.LineStarts()
	tokens := lexer.Tokenize(forLexer(string(f.text)))
	if err := f.checkTokens(tokens); err != nil {
		return nil, err
	}
	body, err := f.document(tokens)
	if err != nil {
		return nil, err
	}
	f.top = &tree.Node{Kind: tree.Map, Implied: true}
	if body != nil {
		b := builder{File: f, anchors: map[string]anchor{}}
		f.top, err = b.node(body)
		if err != nil {
			return nil, err
		}
		f.top.Start = f.lineOf(body.GetToken())
	}
	f.layOut(f.scanTokens(tokens))
	return f.top, nil
}

// emptyLineTabs matches leading tabs on a line that is blank or has only a comment.
var emptyLineTabs = lazy.Regexp(`(?m)^ *\t[ \t]*(#|$)`)

// forLexer works around two bugs in the lexer, without changing line numbers. The lexer miscounts lines that end in
// CRLF, and treats a tab on a blank line as indentation.
func forLexer(text string) string {
	return emptyLineTabs().ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "$1")
}

// document returns the body of the only document, or nil if that is empty.
func (f *File) document(tokens token.Tokens) (body ast.Node, err error) {
	const secondDocument = "a second YAML document starts here, and only one is allowed"
	// The parser would silently drop everything after an empty document, so the --- markers are counted here.
	headers := slices.DeleteFunc(slices.Clone(tokens), func(t *token.Token) bool {
		return t.Type != token.DocumentHeaderType
	})
	if len(headers) > 1 {
		return nil, f.errorAt(headers[1], secondDocument)
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		var located goyaml.Error
		var badToken *token.Token
		if errors.As(err, &located) {
			badToken = located.GetToken()
		}
		return nil, tree.Invalid(string(f.text), f.offsetOf(badToken), "this is not valid YAML, or repeats a key")
	}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, f.errorAt(doc.Start, secondDocument)
		}
		body = doc.Body
	}
	return body, nil
}

// scanTokens records whether the file has comments, and returns the offset where the document ends.
func (f *File) scanTokens(tokens token.Tokens) (end int) {
	end = len(f.text)
	for _, t := range tokens {
		f.hasComments = f.hasComments || t.Type == token.CommentType
		isMarker := t.Type == token.DocumentEndType || t.Type == token.DocumentHeaderType
		if isMarker && f.lineOf(t) > f.top.Start {
			end = min(end, f.lineOf(t))
		}
	}
	return end
}

// lineOf returns the offset of the line that a token is on.
func (f *File) lineOf(t *token.Token) int {
	if t == nil {
		return 0
	}
	return f.lineStarts[min(max(t.Position.Line, 1), len(f.lineStarts))-1]
}

func (f *File) errorAt(t *token.Token, reason string) *tree.Error {
	return &tree.Error{Offset: f.offsetOf(t), Reason: reason}
}

func (f *File) offsetOf(t *token.Token) int {
	offset := f.lineOf(t)
	if t != nil {
		line := []rune(string(f.text[offset:f.text.LineEnd(offset)]))
		offset += len(string(line[:min(max(t.Position.Column-1, 0), len(line))]))
	}
	return offset
}
