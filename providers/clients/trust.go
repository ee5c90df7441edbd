package clients

import (
	"path/filepath"
	"slices"

	"mcpm/providers/clients/tree"
	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

// trust says where a client notes the folders whose servers it starts.
type trust struct {
	// beside names a file in the folder of the user's own; empty for that file itself.
	beside  string
	folders func(data []byte) []string
	// waived reports whether the user has switched the question off.
	waived func(m Machine, userFile string) bool
	// asks says that the client offers the project's servers whenever it starts, and is never silent about them.
	asks bool
}

func (c *Client) trustFile(m Machine, root string) string {
	path := c.Locate(m, stack.ScopeUser, root)
	if c.trust.beside != "" {
		return filepath.Join(filepath.Dir(path), c.trust.beside)
	}
	return path
}

// Distrusts reports whether the client is known to start no project server in a folder.
func (c *Client) Distrusts(m Machine, root string) bool {
	if c.trust.folders == nil || c.trust.waived != nil && c.trust.waived(m, c.Locate(m, stack.ScopeUser, root)) {
		return false
	}
	file, err := disk.Read(c.trustFile(m, root))
	return err == nil && !slices.ContainsFunc(c.trust.folders(file.Data), func(folder string) bool {
		resolved, _ := disk.Resolve(folder)
		_, inside := disk.Within(resolved, root)
		return inside
	})
}

// InTerminal reports whether the client is started from a shell, and so has its PATH.
func (c *Client) InTerminal() bool { return c.terminal }

// topOf reads a file for what is under one key. A file that cannot be read trusts nothing, as far as anyone can tell.
func topOf(data []byte, in syntax, key string, isList bool) *tree.Node {
	document, err := (&Format{syntax: in, root: key, isList: isList}).Parse(data)
	if err != nil {
		return tree.NewMap("")
	}
	return document.file.Top()
}

func membersOf(n *tree.Node, key string) []*tree.Node {
	return childrenOf(get(n, key))
}

func projectsWith(data []byte, in syntax, key, value string) (folders []string) {
	for _, project := range membersOf(topOf(data, in, "projects", false), "projects") {
		if textOf(project, key) == value {
			folders = append(folders, project.Key)
		}
	}
	return folders
}

func claudeTrusted(data []byte) []string {
	return projectsWith(data, syntaxJSON, "hasTrustDialogAccepted", "true")
}

func codexTrusted(data []byte) []string {
	return projectsWith(data, syntaxTOML, "trust_level", "trusted")
}

func geminiTrusted(data []byte) (folders []string) {
	for _, folder := range topOf(data, syntaxJSON, "", false).Children {
		switch folder.Text {
		case "TRUST_FOLDER":
			folders = append(folders, folder.Key)
		case "TRUST_PARENT":
			folders = append(folders, filepath.Dir(folder.Key))
		}
	}
	return folders
}

func geminiTrustsAll(m Machine, userFile string) bool {
	security := NewSurvey(m, "", "").setting(userFile, "security")
	return m.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" || textOf(get(security, "folderTrust"), "enabled") == "false"
}

func copilotTrusted(data []byte) (folders []string) {
	for _, folder := range membersOf(topOf(data, syntaxJSON, "trustedFolders", true), "trustedFolders") {
		folders = append(folders, folder.Text)
	}
	return folders
}
