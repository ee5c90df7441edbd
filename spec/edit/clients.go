package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"mcpm/spec/diag"
)

// SetClients returns the file with a server's clients replaced. Only that server's block is reformatted.
func SetClients(file diag.File, server string, ids []string) ([]byte, error) {
	body, err := parse(file)
	if err != nil {
		return nil, err
	}
	block := blocksOf(body, "server")[server]
	if block == nil {
		return nil, fmt.Errorf("%s has no server %q", file.Name, server)
	}
	text, list := string(file.Text()), string(References("client", ids))
	start, end := block.Range().Start.Byte, block.Range().End.Byte
	var changed string
	if attr := block.Body.Attributes["clients"]; attr != nil {
		changed = text[start:attr.Expr.Range().Start.Byte] + list + text[attr.Expr.Range().End.Byte:end]
	} else {
		inner := strings.TrimRight(text[block.OpenBraceRange.End.Byte:block.CloseBraceRange.Start.Byte], " \t\n")
		// A block on one line can hold only one attribute, so it is unfolded.
		if block.OpenBraceRange.Start.Line == block.CloseBraceRange.Start.Line {
			inner = "\n" + inner
		}
		changed = text[start:block.OpenBraceRange.End.Byte] + inner + "\nclients = " + list + "\n}"
	}
	changed = withLineEnds(string(hclwrite.Format([]byte(changed))), file)
	return slices.Concat(file.Data[:rawOffset(file.Data, start)], []byte(changed),
		file.Data[rawOffset(file.Data, end):]), nil
}
