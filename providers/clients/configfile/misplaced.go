package configfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// rootSpellings lists the keys under which the various clients keep their servers, in lowercase and without separators.
var rootSpellings = []string{"mcpservers", "mcpserver", "servers", "mcp", "contextservers"}

// MisplacedServers says where the file at path has servers outside the format's root key, as in "at its top level".
// It returns "" if there are none.
func (f *Format) MisplacedServers(path string, data []byte) string {
	document, err := f.Parse(data)
	if err != nil || document.root == document.file.Top() {
		return ""
	}
	if key := f.wrongRootKey(document, data); key != "" {
		return fmt.Sprintf("under %q", key)
	}
	if f.Syntax == SyntaxJSON && holdsOnlyServers(path) && parseWithServersAtTop(document.text) != nil {
		return "at its top level"
	}
	return ""
}

// wrongRootKey returns a key, or two keys joined by a dot, that holds servers but is not the format's root key. It
// returns "" if there is no such key.
func (f *Format) wrongRootKey(document *Document, data []byte) string {
	for _, member := range document.file.Top().Children {
		if !isRootSpelling(member.Key) {
			continue
		}
		node := document.root
		if member.Key != f.RootKey() {
			// The error is ignored, because a key that does not hold a map is an unrelated setting.
			node, _ = f.Descend(data, member.Key)
			if holdsServers(node) {
				return member.Key
			}
		}
		if node == nil {
			continue
		}
		for _, inner := range node.Children {
			if inner != document.group && isRootSpelling(inner.Key) && !isServer(inner) && holdsServers(inner) {
				return member.Key + "." + inner.Key
			}
		}
	}
	return ""
}

func isRootSpelling(key string) bool {
	return slices.Contains(rootSpellings, strings.NewReplacer("_", "", "-", "", ".", "").Replace(strings.ToLower(key)))
}

// holdsOnlyServers reports whether a file's name shows that it holds nothing but servers. In other files, unrelated
// settings can look like servers.
func holdsOnlyServers(path string) bool { return strings.Contains(filepath.Base(path), "mcp") }

func holdsServers(n *tree.Node) bool { return n != nil && slices.ContainsFunc(n.Children, isServer) }

func isServer(n *tree.Node) bool {
	return slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl"}, func(key string) bool {
		return !tree.IsEmpty(n.Get(key))
	})
}
