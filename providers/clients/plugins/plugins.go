// Package plugins finds the servers that the clients load from plugins, extensions and installed bundles. It uses the
// word "plugin" for all three, and never writes a file.
package plugins

import (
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
	Unreadable []Unreadable
}

// Find lists the plugins' servers that the given clients would load in the project at root.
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

type finder struct {
	Found
	machine clients.Machine
	root    string
	client  *clients.Client
}

// plugin is one installed plugin.
type plugin struct {
	id, dir             string
	disabled, overrides bool
	// listing is the plugin's entry in its marketplace's file, whose path is catalog. It may declare servers too.
	listing *tree.Node
	catalog string
}

var serverFormat = configfile.Format{
	Stdio: configfile.TypeNames{"", "stdio", "local"}, HTTP: configfile.UntypedHTTP, SSE: configfile.UntypedSSE,
	OtherURL: "httpUrl",
}

// read returns the outermost map of a JSON or TOML file, or nil.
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

func (f *finder) add(p plugin, path string, listed ...clients.Listed) {
	for _, server := range listed {
		server.Disabled = p.disabled
		f.Servers = append(f.Servers, Server{server, f.client.ID, p.id, path, p.overrides})
	}
}

// addPlugin adds the servers of a plugin in Claude Code's layout, which other clients read too. Only the first of the
// manifests that exists is read.
func (f *finder) addPlugin(p plugin, manifests ...string) {
	seen := map[string]bool{}
	addFile := func(name string) {
		if path := filepath.Join(p.dir, name); filepath.IsLocal(name) && !seen[path] {
			seen[path] = true
			servers := f.read(path)
			if nested := tree.Value(servers, "mcpServers"); nested != nil {
				servers = nested
			}
			f.addServers(p, path, servers)
		}
	}
	addDeclared := func(path string, manifest *tree.Node) {
		items := tree.ChildrenOf(tree.Value(manifest, "mcpServers"))
		if declared := tree.Value(manifest, "mcpServers"); declared != nil && declared.Kind != tree.List {
			items = []*tree.Node{declared}
		}
		for _, item := range items {
			switch {
			case item.Kind != tree.String:
				f.addServers(p, path, item)
			case strings.HasSuffix(item.Text, ".mcpb") || strings.HasSuffix(item.Text, ".dxt"):
				f.add(p, path, clients.Listed{Name: tree.TextOf(manifest, "name"), Entry: clients.Entry{Command: item.Text}})
			default:
				addFile(strings.TrimPrefix(item.Text, "${CLAUDE_PLUGIN_ROOT}/"))
			}
		}
	}
	addFile(".mcp.json")
	addDeclared(p.catalog, p.listing)
	for _, name := range manifests {
		path := filepath.Join(p.dir, name)
		if manifest := f.read(path); manifest != nil {
			addDeclared(path, manifest)
			return
		}
	}
}

func (f *finder) addServers(p plugin, path string, servers *tree.Node) {
	if servers != nil && servers.Kind == tree.Map {
		f.add(p, path, serverFormat.ListIn(servers, "")...)
	}
}
