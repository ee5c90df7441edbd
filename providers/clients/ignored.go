package clients

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// rootSpellings are the keys under which one client or another keeps its servers, in lower case and without separators.
var rootSpellings = []string{"mcpservers", "mcpserver", "servers", "mcp", "contextservers"}

// Ignored says where the source's data has servers that its client does not
// read, and where they belong. It is empty if there are none.
func (s Source) Ignored(data []byte) string {
	if s.format == nil || s.under != nil {
		return ""
	}
	document, err := s.format.Parse(data)
	if err != nil || document.root == document.file.Top() {
		return ""
	}
	var where string
	if key := s.strayRoot(document, data); key != "" {
		where = fmt.Sprintf("under %q", key)
	} else if s.format.syntax == syntaxJSON && holdsOnlyServers(s.Path) && parseWithServersAtTop(document.text) != nil {
		where = "at its top level"
	} else {
		return ""
	}
	return fmt.Sprintf("has servers %s, and %s reads only those under %q", where, titleOf(s.Client), s.format.rootKey())
}

// strayRoot returns the key, or the two with a dot between them, that holds servers and is not the format's own.
func (s Source) strayRoot(document *Document, data []byte) string {
	for _, member := range document.file.Top().Children {
		if !isRootSpelling(member.Key) {
			continue
		}
		node := document.root
		if member.Key != s.format.rootKey() {
			// A key that holds neither a map nor servers is some other setting.
			node, _ = s.descend(data, member.Key)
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

// holdsOnlyServers tells by its name a file that has no other settings, some of which look like servers.
func holdsOnlyServers(path string) bool { return strings.Contains(filepath.Base(path), "mcp") }

func holdsServers(n *tree.Node) bool { return n != nil && slices.ContainsFunc(n.Children, isServer) }

func isServer(n *tree.Node) bool {
	return slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl"}, func(key string) bool {
		return !isEmpty(n.Get(key))
	})
}

func titleOf(id string) string {
	if client, known := Lookup(id); known {
		return client.Title
	}
	return "its client"
}
