package clients

import (
	"path/filepath"
	"slices"

	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

// trustRules describes how a client records the folders whose servers it may start.
type trustRules struct {
	// fileName names a file next to the client's user file. If it is empty, the user file itself lists the folders.
	fileName string
	// folders returns the trusted folders, given the file's content. It is nil if the client has no known list of them.
	folders func(data []byte) []string
	// trustsAll, if set, reports whether the user has turned off the client's check of folders.
	trustsAll func(m Machine, userFile string) bool
	// alwaysAsks is true if the client offers the project's servers at each start, and never silently skips them.
	alwaysAsks bool
	// coversWorktrees is true if trust in a main checkout extends to its linked git worktrees.
	coversWorktrees bool
}

func (c *Client) trustFile(m Machine, root string) string {
	path := c.Locate(m, stack.ScopeUser, root)
	if c.trust.fileName != "" {
		return filepath.Join(filepath.Dir(path), c.trust.fileName)
	}
	return path
}

// Distrusts reports whether the client is known to start none of the project's servers in the folder root, whose
// repository has its main checkout in mainCheckout.
func (c *Client) Distrusts(m Machine, root, mainCheckout string) bool {
	if c.trust.folders == nil || c.trust.trustsAll != nil && c.trust.trustsAll(m, c.Locate(m, stack.ScopeUser, root)) {
		return false
	}
	file, err := disk.Read(c.trustFile(m, root))
	return err == nil && !slices.ContainsFunc(c.trust.folders(file.Data), func(folder string) bool {
		resolved, _ := disk.Resolve(folder)
		_, inside := disk.Within(resolved, root)
		return inside || c.trust.coversWorktrees && disk.SameFile(resolved, mainCheckout)
	})
}

// InTerminal reports whether the client is started from a shell, and so has the shell's PATH.
func (c *Client) InTerminal() bool { return c.runsInTerminal }

// parseTop parses data for the values under the format's root key, and returns the top-level map. An invalid file gives
// an empty map, which trusts no folder.
func parseTop(data []byte, format *Format) *tree.Node {
	document, err := format.Parse(data)
	if err != nil {
		return tree.NewMap("")
	}
	return document.Top()
}

// projectsWith returns the folders under the "projects" key whose setting key has the given value.
func projectsWith(data []byte, syntax configfile.Syntax, key, value string) (folders []string) {
	for _, project := range tree.MembersOf(parseTop(data, &Format{Syntax: syntax, Root: "projects"}), "projects") {
		if tree.TextOf(project, key) == value {
			folders = append(folders, project.Key)
		}
	}
	return folders
}

func claudeTrustedFolders(data []byte) []string {
	return projectsWith(data, configfile.SyntaxJSON, "hasTrustDialogAccepted", "true")
}

func codexTrustedFolders(data []byte) []string {
	return projectsWith(data, configfile.SyntaxTOML, "trust_level", "trusted")
}

func geminiTrustedFolders(data []byte) (folders []string) {
	for _, folder := range parseTop(data, &Format{}).Children {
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
	security := NewSettingsReader(m, "", "").setting(userFile, "security")
	return m.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" ||
		tree.TextOf(tree.Value(security, "folderTrust"), "enabled") == "false"
}

func copilotTrustedFolders(data []byte) (folders []string) {
	const key = "trustedFolders"
	for _, folder := range tree.MembersOf(parseTop(data, &Format{Root: key, IsList: true}), key) {
		folders = append(folders, folder.Text)
	}
	return folders
}
