package importer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/credential"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// knownServers describes the servers whose needs are fully known, so that a sandbox can be proposed for them.
// Servers that use the network are not listed, because not every system's sandbox can grant unrestricted network
// access.
var knownServers = map[string]struct {
	// dataFile is the option or variable that names the only file that the server writes.
	dataFile string
	// settings lists the other options and variables that the server reads.
	settings []string
}{
	"npm:@modelcontextprotocol/server-memory":              {dataFile: "MEMORY_FILE_PATH"},
	"npm:@modelcontextprotocol/server-sequential-thinking": {settings: []string{"DISABLE_THOUGHT_LOGGING"}},
	"pypi:mcp-server-time":                                 {settings: []string{"--local-timezone", "TZ"}},
}

// filesystemServer gets no sandbox. Clients give it the whole project as an MCP root, including the settings and
// hooks of editors and agents, and every sandbox would make those files read-only.
const filesystemServer = "npm:@modelcontextprotocol/server-filesystem"

// writableFolders returns the folders that a server must be able to write. The second result is false if the
// server's needs are unknown, or a sandbox cannot grant them.
func (im *importer) writableFolders(s definition) (folders []stack.Text, known bool) {
	needs, known := knownServers[s.Source]
	if !known || s.Cwd != "" || s.Bin != "" || len(s.PassEnv) > 0 {
		return nil, false
	}
	for _, given := range givenValues(s) {
		switch {
		case given.name == needs.dataFile && given.name != "":
			// A relative path is inside the package, and needs no grant. For an absolute path the whole folder is
			// granted, because the server writes a temporary file next to the data file.
			if filepath.IsAbs(im.resolve(given.value)) {
				folders = append(folders, given.value[:max(strings.LastIndexAny(string(given.value), `/\`), 0)])
			}
		case !slices.Contains(needs.settings, given.name):
			return nil, false
		}
	}
	if slices.ContainsFunc(folders, func(folder stack.Text) bool { return !im.canGrant(folder) }) {
		return nil, false
	}
	return slices.Compact(slices.Sorted(slices.Values(folders))), true
}

// givenValue is the value of an argument or a variable. The name is empty for a positional argument.
type givenValue struct {
	name  string
	value stack.Text
}

func givenValues(s definition) []givenValue {
	var values []givenValue
	args := make([]string, len(s.Args))
	for i, arg := range s.Args {
		args[i] = string(arg)
	}
	for i := range args {
		if name, value := credential.Argument(args, i); !strings.HasPrefix(value, "-") {
			values = append(values, givenValue{name, stack.Text(value)})
		}
	}
	for _, name := range sorted.Keys(s.Env) {
		values = append(values, givenValue{name, s.Env[name]})
	}
	return values
}

// canGrant reports whether a sandbox can make a folder writable. The folder must exist, must not contain the home
// folder, and must not be inside a dot-folder, which a sandbox may protect.
func (im *importer) canGrant(folder stack.Text) bool {
	if folder == "" || len(stack.SecretsIn([]stack.Text{folder})) > 0 ||
		slices.Contains(folder.Refs(), stack.RefProject) || strings.Contains(filepath.ToSlash(string(folder)), "/.") {
		return false
	}
	resolved, err := disk.Resolve(im.resolve(folder))
	info, statErr := os.Stat(resolved)
	_, containsHome := disk.Within(resolved, im.ws.Machine.Home)
	return err == nil && statErr == nil && info.IsDir() && !containsHome
}
