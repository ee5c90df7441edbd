// Package edit creates and changes stack.hcl, for commands such as "mcpm add".
//
// An edit inserts or removes text and preserves every other byte: comments, layout, line endings and a byte order
// mark. The package checks only syntax. The caller must evaluate the result to learn whether it is a valid stack.
package edit

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

const introduction = `# MCP servers, and the AI clients that get them.
# "mcpm plan" shows what would change, and "mcpm apply" does it.

`

const clientExample = `# Name each client to configure, as in:
# client "claude-code" {}
`

const serverExample = `# Add a server with "mcpm add", or write one like this:
#
# server "files" {
#   source = "npm:@modelcontextprotocol/server-filesystem"
#   args   = [path.root]
# }
`

// New returns the content of a new stack.hcl, with a block for the ID and scope of each client.
func New(stackName string, clients []stack.Client) []byte {
	return append(Head(stackName, clients), "\n"+serverExample...)
}

// Head is like [New], without the example of a server.
func Head(stackName string, clients []stack.Client) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%sstack %s {}\n\n", introduction, syntax.Quote(stackName))
	for _, client := range clients {
		fmt.Fprintln(&out, ClientBlock(client))
	}
	if len(clients) == 0 {
		out.WriteString(clientExample)
	}
	return out.Bytes()
}

// Format returns the file in the canonical layout, with the line ends and byte
// order mark that it had. An error is a [*diag.Error].
func Format(file diag.File) ([]byte, error) {
	if _, err := parse(file); err != nil {
		return nil, err
	}
	// Some tools add a second byte order mark to a file, and HCL accepts that.
	marks := file.Data[:len(file.Data)-len(bytes.TrimLeft(file.Data, diag.BOM))]
	return []byte(string(marks) + withLineEnds(string(hclwrite.Format(bytes.TrimLeft(file.Text(), diag.BOM))), file)), nil
}

func parse(file diag.File) (*hclsyntax.Body, error) {
	body, problems := syntax.Parse(file)
	if problems.HasErrors() {
		return nil, &diag.Error{Diagnostics: problems, Files: []diag.File{file}}
	}
	return body, nil
}

// withLineEnds converts text to the line ending that the file's first line has.
func withLineEnds(text string, file diag.File) string {
	if first, _, found := bytes.Cut(file.Data, []byte("\n")); found && bytes.HasSuffix(first, []byte("\r")) {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	// A CR that the text itself has before a line feed is doubled, because reading the file turns each CRLF into LF.
	return strings.ReplaceAll(text, "\r\n", "\r\r\n")
}

// blocksOf returns the blocks of a kind by name. If two have the same name, the last wins.
func blocksOf(body *hclsyntax.Body, kind string) map[string]*hclsyntax.Block {
	blocks := map[string]*hclsyntax.Block{}
	for _, block := range body.Blocks {
		if block.Type == kind && len(block.Labels) == 1 {
			blocks[block.Labels[0]] = block
		}
	}
	return blocks
}
