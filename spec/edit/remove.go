package edit

import (
	"bytes"
	"fmt"
	"slices"

	"mcpm/spec/sorted"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
)

// RemoveServer returns the file without a server's block. To undo [AddServer], it also removes an empty secret
// block directly above the server, if only that server uses the secret.
func RemoveServer(file diag.File, name string) ([]byte, error) {
	body, err := parse(file)
	if err != nil {
		return nil, err
	}
	servers := blocksOf(body, "server")
	if servers[name] == nil {
		advice := `Run "mcpm status" to list its servers.`
		if len(blocksOf(body, "module")) > 0 {
			advice += " A module's server can be removed only by removing the module."
		}
		return nil, fmt.Errorf("%s has no server %q. %s", file.Name, name,
			diag.DidYouMean(name, sorted.Keys(servers), advice))
	}
	text := file.Text()
	start, end := widenToLines(text, removalStart(text, body, servers[name]), servers[name].Range().End.Byte)
	return slices.Concat(file.Data[:rawOffset(file.Data, start)], file.Data[rawOffset(file.Data, end):]), nil
}

// removalStart returns the offset where a server starts, including the secret blocks that were added with it.
func removalStart(text []byte, body *hclsyntax.Body, server *hclsyntax.Block) int {
	start := server.Range().Start.Byte
	ownSecrets := secretsUsed(server)
	for _, block := range body.Blocks {
		if block != server {
			for name := range secretsUsed(block) {
				delete(ownSecrets, name)
			}
		}
	}
	for _, block := range slices.Backward(body.Blocks[:slices.Index(body.Blocks, server)]) {
		above := block.Range().Start.Byte
		if len(block.Labels) != 1 || !ownSecrets[block.Labels[0]] ||
			string(text[above:start]) != emptySecretBlock(block.Labels[0])+"\n\n" {
			break
		}
		start = above
	}
	return start
}

func secretsUsed(block *hclsyntax.Block) map[string]bool {
	names := map[string]bool{}
	for _, attr := range block.Body.Attributes {
		for _, traversal := range attr.Expr.Variables() {
			if len(traversal) > 1 && traversal.RootName() == "secret" {
				member, _ := traversal[1].(hcl.TraverseAttr)
				names[member.Name] = true
			}
		}
	}
	return names
}

// widenToLines extends a block's range to whole lines, unless the block shares a line with a comment. It also
// includes a blank line that would otherwise be left over.
func widenToLines(text []byte, start, end int) (int, int) {
	const newline = "\n"
	before, after := bytes.TrimRight(text[:start], " \t"), bytes.TrimLeft(text[end:], " \t")
	after, endsLine := bytes.CutPrefix(after, []byte(newline))
	startsLine := len(before) == 0 || bytes.HasSuffix(before, []byte(newline))
	if !startsLine || !endsLine && len(after) > 0 {
		return start, end + len(text[end:]) - len(bytes.TrimLeft(text[end:], " \t"))
	}
	blankFollows := len(after) == 0 || bytes.HasPrefix(after, []byte(newline))
	switch {
	case len(before) == 0:
		after = bytes.TrimPrefix(after, []byte(newline))
	case blankFollows && (len(before) == 1 || bytes.HasSuffix(before, []byte(newline+newline))):
		before = before[:len(before)-1]
	}
	if !endsLine {
		before = bytes.TrimSuffix(before, []byte(newline))
	}
	return len(before), len(text) - len(after)
}

// rawOffset converts an offset in [diag.File.Text] to an offset in the file's raw bytes.
func rawOffset(data []byte, offset int) int {
	unread := bytes.TrimPrefix(data, []byte(diag.BOM))
	for range offset {
		if bytes.HasPrefix(unread, []byte("\r\n")) {
			unread = unread[1:]
		}
		unread = unread[1:]
	}
	return len(data) - len(unread)
}
