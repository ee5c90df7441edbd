// Package plugins finds the servers and skills that the clients load from plugins, extensions and installed bundles. It
// uses the word "plugin" for all three, and never writes a file.
package plugins

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/clients"
	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
	"mcpm/providers/disk"
)

// Server is a server that a plugin brings. It is disabled if its plugin is.
type Server struct {
	clients.Listed
	// Plugin is the client's name for the plugin, such as NAME@MARKETPLACE. Path is the file that declares the server.
	Client, Plugin, Path string
	// Overrides is true if the client starts it instead of a configured server of the same name.
	Overrides bool
}

// Unreadable is a file that exists, and whose plugins or servers could not be listed.
type Unreadable struct{ Client, Path string }

// Found is the result of [Find].
type Found struct {
	Servers    []Server
	Skills     []Skill
	Unreadable []Unreadable
}

// Find lists the plugins' servers and skills that the given clients would load in the project at root.
func Find(m clients.Machine, root string, clientIDs []string) Found {
	f := finder{machine: m, root: root}
	for _, id := range clientIDs {
		if find := finders[id]; find != nil {
			f.client, _ = clients.Lookup(id)
			find(&f)
		}
	}
	return f.Found
}

// finder holds the state of one call to [Find].
type finder struct {
	Found
	machine clients.Machine
	root    string
	// client is the client whose plugins are being listed.
	client *clients.Client
}

// plugin is one installed plugin.
type plugin struct {
	id, dir  string
	disabled bool
	// overrides becomes [Server.Overrides].
	overrides bool
	// skipsDefaultFile is true if the client ignores .mcp.json when the manifest names another file of servers.
	skipsDefaultFile bool
	// isSkillFolder is true for a plugin that lies among the client's ordinary skills, where its own SKILL.md is listed.
	isSkillFolder bool
	// listing is the plugin's entry in its marketplace's file, and listingPath is that file. A listing can declare
	// servers and skills as a manifest does.
	listing     *tree.Node
	listingPath string
}

var serverFormat = configfile.Format{
	Stdio: configfile.TypeNames{"", "stdio", "local"}, HTTP: configfile.UntypedHTTP, SSE: configfile.UntypedSSE,
	OtherURL: "httpUrl",
}

// read returns the outermost map of a JSON or TOML file. It returns nil if the file is missing, and also if the file
// cannot be read, which it records.
func (f *finder) read(parts ...string) *tree.Node {
	path := filepath.Join(parts...)
	resolved, err := disk.Resolve(path)
	var file disk.Snapshot
	if err == nil {
		file, err = disk.Read(resolved)
	}
	if !file.Exists && !errors.Is(err, fs.ErrPermission) && !disk.Exists(path) {
		return nil
	}
	top := configfile.ParseSettings(path, file.Data, "")
	if err != nil || top == nil {
		f.Unreadable = append(f.Unreadable, Unreadable{f.client.ID, path})
	}
	return top
}

// folders returns the folders that lie exactly depth levels below dir.
func folders(dir string, depth int) (found []string) {
	if depth == 0 {
		return []string{dir}
	}
	entries, _ := os.ReadDir(dir) // A client cannot load what cannot be listed.
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			found = append(found, folders(filepath.Join(dir, entry.Name()), depth-1)...)
		}
	}
	return found
}

// oneOrMany returns the items of a list, or any other value as the only item.
func oneOrMany(value *tree.Node) []*tree.Node {
	if value != nil && value.Kind != tree.List {
		return []*tree.Node{value}
	}
	return tree.ChildrenOf(value)
}

// addPlugin adds the servers and skills of a plugin in Claude Code's layout, which other clients read too. Only the
// first of the manifests that exists is read.
func (f *finder) addPlugin(p plugin, manifestNames ...string) {
	var manifest *tree.Node
	var manifestPath string
	for _, name := range manifestNames {
		manifestPath = filepath.Join(p.dir, name)
		if manifest = f.read(manifestPath); manifest != nil {
			break
		}
	}
	f.addPluginServers(p, manifestPath, manifest)
	f.addSkills(p, manifest)
}

// addPluginServers adds the servers in a plugin's .mcp.json, and those that its listing and its manifest declare. Each
// declaration is a map of servers, the address of a bundle, or the path of another file like .mcp.json.
func (f *finder) addPluginServers(p plugin, manifestPath string, manifest *tree.Node) {
	seen := map[string]bool{}
	addFile := func(name string) {
		if path := filepath.Join(p.dir, name); filepath.IsLocal(name) && !seen[path] {
			seen[path] = true
			file := f.read(path)
			f.addServerMap(p, path, cmp.Or(tree.Value(file, "mcpServers"), file))
		}
	}
	addDeclared := func(path string, declarer *tree.Node) {
		for _, item := range oneOrMany(tree.Value(declarer, "mcpServers")) {
			switch {
			case item.Kind != tree.String:
				f.addServerMap(p, path, item)
			case strings.HasSuffix(item.Text, ".mcpb") || strings.HasSuffix(item.Text, ".dxt"):
				bundle := clients.Listed{Name: tree.TextOf(declarer, "name"), Entry: clients.Entry{Command: item.Text}}
				f.addServer(p, path, bundle)
			default:
				addFile(strings.TrimPrefix(item.Text, "${CLAUDE_PLUGIN_ROOT}/"))
			}
		}
	}
	declared := tree.Value(manifest, "mcpServers")
	if namesFile := declared != nil && declared.Kind == tree.String; !namesFile || !p.skipsDefaultFile {
		addFile(".mcp.json")
	}
	addDeclared(p.listingPath, p.listing)
	addDeclared(manifestPath, manifest)
}

// addServerMap adds each server of a map from names to entries. path is the file that holds the map.
func (f *finder) addServerMap(p plugin, path string, servers *tree.Node) {
	if servers != nil && servers.Kind == tree.Map {
		for _, server := range serverFormat.ListIn(servers, "") {
			f.addServer(p, path, server)
		}
	}
}

func (f *finder) addServer(p plugin, path string, server clients.Listed) {
	server.Disabled = p.disabled
	f.Servers = append(f.Servers,
		Server{Listed: server, Client: f.client.ID, Plugin: p.id, Path: path, Overrides: p.overrides})
}
