package edit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
)

// RemoveServer returns the file without a server's block, and the addresses of the other blocks that it removed.
//
// It takes the server out of each list of servers, and removes any block that listed only this server. To undo
// [AddServer], it also removes the unedited secret blocks that only this server used, and its variable for the path of
// a web browser. It keeps a secret or variable that is mentioned in local, the file stack.local.hcl.
func RemoveServer(file, local diag.File, name string) (data []byte, alsoRemoved []string, err error) {
	body, err := parse(file)
	if err != nil {
		return nil, nil, err
	}
	servers := blocksOf(body, "server")
	if servers[name] == nil {
		advice := `Run "mcpm status" to list its servers.`
		if len(blocksOf(body, "module")) > 0 {
			advice += " A module's server can be removed only by removing the module."
		}
		return nil, nil, fmt.Errorf("%s has no server %q. %s", file.Name, name,
			diag.DidYouMean(name, sorted.Keys(servers), advice))
	}
	data, alsoRemoved = removeBlocks(file, body, servers[name], blocksOnlyFor(body, servers[name], local))
	return data, alsoRemoved, nil
}

// removeBlocks returns the file without the blocks in toRemove. subject is the server or skill among them, and is also
// taken out of the lists of the blocks that remain.
func removeBlocks(
	file diag.File, body *hclsyntax.Body, subject *hclsyntax.Block, toRemove []*hclsyntax.Block,
) (data []byte, alsoRemoved []string) {
	// Editing from the end of the file keeps the positions of the earlier blocks valid.
	for _, block := range slices.Backward(body.Blocks) {
		if !slices.Contains(toRemove, block) {
			file.Data = withoutListItem(file, block, addressOf(subject))
			continue
		}
		start, end := widenToLines(file.Text(), block.Range().Start.Byte, block.Range().End.Byte)
		file.Data = cut(file, start, end)
		if block != subject {
			alsoRemoved = slices.Insert(alsoRemoved, 0, addressOf(block))
		}
	}
	return file.Data, alsoRemoved
}

func addressOf(block *hclsyntax.Block) string {
	return strings.Join(slices.Concat([]string{block.Type}, block.Labels), ".")
}

// blocksOnlyFor returns a server's block, and the blocks that are of no use without it.
func blocksOnlyFor(body *hclsyntax.Body, server *hclsyntax.Block, local diag.File) []*hclsyntax.Block {
	name, toRemove := server.Labels[0], []*hclsyntax.Block{server}
	usedElsewhere := map[string]bool{}
	for _, block := range body.Blocks {
		if listsOnly(block, addressOf(server)) {
			toRemove = append(toRemove, block)
		} else if block != server {
			for _, ref := range referencesIn(block) {
				usedElsewhere[ref] = true
			}
		}
	}
	browser := browserVariable(name)
	// If stack.local.hcl cannot be read, it may set the variable, which is therefore kept.
	localBody, err := parse(local)
	if err != nil || localBody.Attributes[browser] != nil {
		usedElsewhere["var."+browser] = true
	}
	if err == nil {
		for secret := range blocksOf(localBody, "secret") {
			usedElsewhere["secret."+secret] = true
		}
	}
	secrets, variables := blocksOf(body, "secret"), blocksOf(body, "variable")
	for _, ref := range referencesIn(server) {
		secretName, isSecret := strings.CutPrefix(ref, "secret.")
		switch secret := secrets[secretName]; {
		case usedElsewhere[ref]:
		case ref == "var."+browser:
			toRemove = append(toRemove, variables[browser])
		case isSecret && secret != nil && isUnedited(secret):
			toRemove = append(toRemove, secret)
		}
	}
	return toRemove
}

// isUnedited reports whether a secret's block has nothing that [AddServer] does not write.
func isUnedited(secret *hclsyntax.Block) bool {
	return !slices.ContainsFunc(sorted.Keys(secret.Body.Attributes), func(name string) bool {
		return name != "hosts" && name != "header"
	})
}

// referencesIn lists the references in a block and its nested blocks, such as "secret.token".
func referencesIn(block *hclsyntax.Block) (refs []string) {
	for _, attr := range block.Body.Attributes {
		for _, traversal := range attr.Expr.Variables() {
			refs = append(refs, referenceName(traversal))
		}
	}
	for _, nested := range block.Body.Blocks {
		refs = append(refs, referencesIn(nested)...)
	}
	return refs
}

// referenceName returns the first two names of a reference, such as "secret.token", or "" if it has only one.
func referenceName(traversal hcl.Traversal) string {
	if len(traversal) < 2 {
		return ""
	}
	member, _ := traversal[1].(hcl.TraverseAttr)
	return traversal.RootName() + "." + member.Name
}

// listItems returns the items of a block's list of servers or of skills, as kind says. A module's attributes are its
// own inputs, so it has no such list.
func listItems(block *hclsyntax.Block, kind string) []hclsyntax.Expression {
	if attr := block.Body.Attributes[kind+"s"]; attr != nil && block.Type != "module" {
		if list, isList := attr.Expr.(*hclsyntax.TupleConsExpr); isList {
			return list.Exprs
		}
	}
	return nil
}

// listsOnly reports whether a block's lists name the address and nothing else.
func listsOnly(block *hclsyntax.Block, address string) bool {
	items := slices.Concat(listItems(block, "server"), listItems(block, "skill"))
	return len(items) > 0 &&
		!slices.ContainsFunc(items, func(item hclsyntax.Expression) bool { return !refersTo(item, address) })
}

func refersTo(item hclsyntax.Expression, address string) bool {
	traversal, problems := hcl.AbsTraversalForExpr(item)
	return !problems.HasErrors() && referenceName(traversal) == address
}

// withoutListItem returns the file without an address in one block's list. Comments in the list stay.
func withoutListItem(file diag.File, block *hclsyntax.Block, address string) []byte {
	kind, _, _ := strings.Cut(address, ".")
	items := listItems(block, kind)
	for i, item := range slices.Backward(items) {
		if !refersTo(item, address) {
			continue
		}
		start, end := item.Range().Start.Byte, item.Range().End.Byte
		before, commaPrecedes := bytes.CutSuffix(bytes.TrimRight(file.Text()[:start], " \t"), []byte(","))
		if comma, found := commaAfter(file.Text(), end); found {
			file.Data = cut(file, comma, comma+1)
		} else if commaPrecedes && i == len(items)-1 {
			start = len(before)
		}
		start, end = widenToLines(file.Text(), start, end)
		file.Data = cut(file, start, end)
	}
	return file.Data
}

// commaAfter returns the offset of the comma that follows an offset, with only space and comments in between.
func commaAfter(text []byte, offset int) (comma int, found bool) {
	tokens, _ := hclsyntax.LexExpression(text[offset:], "", hcl.InitialPos) // The file has been parsed.
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			return offset + token.Range.Start.Byte, token.Type == hclsyntax.TokenComma
		}
	}
	return 0, false
}

// cut returns the file without the bytes between two offsets in [diag.File.Text].
func cut(file diag.File, start, end int) []byte {
	return slices.Concat(file.Data[:rawOffset(file.Data, start)], file.Data[rawOffset(file.Data, end):])
}

// widenToLines extends a block's range to whole lines, unless the block shares a line with a comment. It also
// includes a blank line that would otherwise be left over.
func widenToLines(text []byte, start, end int) (int, int) {
	const newline = "\n"
	before, after := bytes.TrimRight(text[:start], " \t"), bytes.TrimLeft(text[end:], " \t")
	after, endsLine := bytes.CutPrefix(after, []byte(newline))
	startsLine := len(before) == 0 || bytes.HasSuffix(before, []byte(newline))
	// Something else is on the same line, so only the spaces after the range are added.
	if !startsLine || !endsLine && len(after) > 0 {
		return start, end + len(text[end:]) - len(bytes.TrimLeft(text[end:], " \t"))
	}
	// At the start of the file, the blank line after the range goes. Elsewhere the blank line before it goes, if another
	// one or the end of the file follows.
	blankFollows := len(after) == 0 || bytes.HasPrefix(after, []byte(newline))
	switch {
	case len(before) == 0:
		after = bytes.TrimPrefix(after, []byte(newline))
	case blankFollows && (len(before) == 1 || bytes.HasSuffix(before, []byte(newline+newline))):
		before = before[:len(before)-1]
	}
	if !endsLine { // The file had no final newline, and gets none.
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
