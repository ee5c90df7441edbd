package edit

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"mcpm/spec/diag"
	"mcpm/spec/printable"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

// Block is a block of any kind that is being built for writing.
type Block struct {
	// Name is empty for a kind of block that has no name.
	Kind, Name string
	lines      []string
}

// Expression is the HCL source of a value. [Block.Set] omits an attribute whose Expression is empty.
type Expression string

// Set adds an attribute, unless the value is empty.
func (b *Block) Set(name string, value Expression) {
	if value != "" {
		b.lines = append(b.lines, name+" = "+string(value))
	}
}

// Comment adds a line of comment.
func (b *Block) Comment(text string) { b.lines = append(b.lines, "# "+printable.Line(text)) }

// Empty reports whether the block has no attributes or comments.
func (b Block) Empty() bool { return len(b.lines) == 0 }

func (b Block) String() string {
	header := b.Kind
	if b.Name != "" {
		header += " " + syntax.Quote(b.Name)
	}
	switch body := strings.Join(b.lines, "\n"); {
	case body == "":
		return header + " {}"
	case !strings.ContainsAny(body, "\n#"):
		return fmt.Sprintf("%s { %s }", header, body)
	default:
		return string(hclwrite.Format(fmt.Appendf(nil, "%s {\n%s\n}", header, body)))
	}
}

// ClientBlock returns the block for a client's ID, scope and path.
func ClientBlock(client stack.Client) Block {
	block := Block{Kind: "client", Name: client.ID}
	if client.Scope == stack.ScopeUser {
		block.Set("scope", String(string(client.Scope)))
	}
	block.Set("path", String(client.Path.String()))
	return block
}

// String returns a string literal, or an empty Expression if s is empty.
func String(s string) Expression {
	if s == "" {
		return ""
	}
	return Expression(syntax.Quote(s))
}

// Text returns the expression for a text, including its references. The text must not contain NUL.
func Text(text stack.Text) Expression {
	// Put a mark around each reference and split there, so that literal parts and references alternate.
	const mark = "\x00"
	parts := strings.Split(text.Expand(func(ref stack.Ref) string { return mark + string(ref) + mark }), mark)
	if len(parts) == 3 && parts[0]+parts[2] == "" {
		return Expression(parts[1]) // A lone reference needs no quotes.
	}
	var out strings.Builder
	for ; len(parts) > 1; parts = parts[2:] {
		out.WriteString(syntax.EscapeBeforeInterpolation(parts[0]) + "${" + parts[1] + "}")
	}
	return Expression(`"` + out.String() + strings.TrimPrefix(syntax.Quote(parts[0]), `"`))
}

// List returns a list, or an empty Expression if there are no items.
func List[T any](items []T, expression func(T) Expression) Expression {
	if len(items) == 0 {
		return ""
	}
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = string(expression(item))
	}
	return Expression("[" + strings.Join(written, ", ") + "]")
}

// References returns a list of references, such as [client.cursor, client.zed].
func References(kind string, names []string) Expression {
	return List(names, func(name string) Expression { return Expression(kind + "." + name) })
}

// Map returns a map of texts, or an empty Expression if there are no items.
func Map(texts map[string]stack.Text) Expression {
	if len(texts) == 0 {
		return ""
	}
	expressions := make(map[string]string, len(texts))
	for name, text := range texts {
		expressions[name] = string(Text(text))
	}
	return Expression(objectExpression(expressions))
}

// Join returns the blocks separated by blank lines. Adjacent one-line blocks of the same kind get no blank line.
func Join(blocks []Block) string {
	var out strings.Builder
	for i, block := range blocks {
		if i > 0 && blocks[i-1].Kind == block.Kind && !strings.Contains(blocks[i-1].String()+block.String(), "\n") {
			out.WriteString("\n")
		} else if i > 0 {
			out.WriteString("\n\n")
		}
		out.WriteString(block.String())
	}
	return out.String()
}

// Append returns the file with the blocks at its end.
func Append(file diag.File, blocks []Block) []byte {
	if len(blocks) == 0 {
		return file.Data
	}
	return appendText(file, Join(blocks))
}
