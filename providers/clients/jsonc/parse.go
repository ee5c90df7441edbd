// Package jsonc reads and edits JSON that may have comments and trailing commas.
//
// It validates a whole file but builds nodes only under one top-level key. Clients keep megabytes of history beside
// their servers, and a library such as hujson would build a tree of all of it. The fuzz tests use hujson as their
// reference.
package jsonc

import (
	"mcpm/providers/clients/tree"
	"mcpm/providers/disk"
)

// File is a parsed JSON file.
type File struct {
	text        tree.Text
	top         *tree.Node
	hasComments bool
}

// Parse reads text. At the top level it decodes only strings and the value of rootKey, and leaves other values as
// [tree.Literal] nodes. If rootKey is empty, everything is decoded.
func Parse(text, rootKey string) (tree.File, error) {
	p := parser{scanner: scanner{text: text}, rootKey: rootKey}
	top, err := p.file()
	if err != nil {
		return nil, err
	}
	return &File{text: tree.Text(text), top: top, hasComments: p.sawComment}, nil
}

// Top implements [tree.File].
func (f *File) Top() *tree.Node { return f.top }

// HasComments implements [tree.File].
func (f *File) HasComments() bool { return f.hasComments }

// Fragment implements [tree.File].
func (f *File) Fragment(_, child *tree.Node) string { return string(f.text[child.Start:child.End]) }

type parser struct {
	scanner
	rootKey   string
	nodeCount int
}

// file reads the whole text, which must hold one object or nothing but white space and comments.
func (p *parser) file() (*tree.Node, error) {
	top := &tree.Node{Kind: tree.Map}
	if err := p.skipSpace(); err != nil {
		return nil, err
	}
	if p.atEnd() {
		top.Implied = true
		return top, nil
	}
	if p.peek() != '{' {
		return nil, p.expected("an object in braces")
	}
	top.Start = p.offset
	if err := p.value(top, 0); err != nil {
		return nil, err
	}
	if err := p.skipSpace(); err != nil {
		return nil, err
	}
	if !p.atEnd() {
		return nil, p.expected("the end of the file after the closing brace")
	}
	return top, nil
}

// value reads a value into n, or only checks it if n is nil.
func (p *parser) value(n *tree.Node, depth int) (err error) {
	start, kind := p.offset, tree.Literal
	switch p.peek() {
	case '{':
		kind, err = tree.Map, p.container(n, '}', depth)
	case '[':
		kind, err = tree.List, p.container(n, ']', depth)
	case '"':
		kind, err = tree.String, p.skipString()
	default:
		err = p.skipLiteral()
	}
	if n == nil || err != nil {
		return err
	}
	n.Kind, n.ValueStart, n.End = kind, start, p.offset
	switch source := p.text[start:p.offset]; {
	case n.IsContainer():
		n.Bracketed = true
	case kind == tree.String:
		n.Text, err = unquote(source)
	case source == "null":
		n.Kind = tree.Null
	default:
		n.Text = source
	}
	return err
}

// container reads an object or a list, up to the bracket closer, into n. It only checks the text if n is nil.
func (p *parser) container(n *tree.Node, closer byte, depth int) error {
	if depth >= tree.MaxDepth {
		return tree.TooDeep(p.offset)
	}
	p.offset++
	for {
		if err := p.skipSpace(); err != nil || p.accept(closer) {
			return err
		}
		if err := p.item(n, closer == '}', depth); err != nil {
			return err
		}
		if err := p.skipSpace(); err != nil || p.accept(closer) {
			return err
		}
		if !p.accept(',') {
			return p.expected("a comma or " + string(closer))
		}
	}
}

// item reads one child of parent, or only checks it if parent is nil. keyed is true if parent is an object.
func (p *parser) item(parent *tree.Node, keyed bool, depth int) (err error) {
	start, quotedKey := p.offset, `""`
	if keyed {
		quotedKey, err = p.key()
		if err != nil {
			return err
		}
	}
	if parent == nil {
		return p.value(nil, depth+1)
	}
	p.nodeCount++
	if p.nodeCount > disk.MaxValues {
		return tree.TooMany(start, disk.MaxValues)
	}
	child := &tree.Node{Start: start, ValueStart: p.offset}
	parent.Children = append(parent.Children, child)
	child.Key, err = unquote(quotedKey)
	if err != nil {
		return err
	}
	if depth > 0 || p.rootKey == "" || child.Key == p.rootKey || p.peek() == '"' {
		return p.value(child, depth+1)
	}
	// Any other top-level value is only checked, and kept as its source text.
	err = p.value(nil, depth+1)
	child.Kind, child.End, child.Text = tree.Literal, p.offset, p.text[child.ValueStart:p.offset]
	return err
}

// key reads a key and its colon, and stops at the value.
func (p *parser) key() (quoted string, err error) {
	start := p.offset
	if p.peek() != '"' {
		return "", p.expected("a key in double quotes")
	}
	if err := p.skipString(); err != nil {
		return "", err
	}
	quoted = p.text[start:p.offset]
	if err := p.skipSpace(); err != nil {
		return "", err
	}
	if !p.accept(':') {
		return "", p.expected("a colon after the key")
	}
	return quoted, p.skipSpace()
}
