package importer

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/credential"
	"mcpm/spec/stack"
)

// draft is one entry in a stack's terms. Its texts refer to its secrets by number, until they have names.
type draft struct {
	definition
	// entry is nil for a server that only getmcpm's files have.
	entry   *inventory.Entry
	name    string
	label   string
	from    string
	clients []string
	launch  launcher.Launch
	secrets []secret
	mounts  []mount
	// profiles are those of getmcpm's in which it is switched on.
	profiles []string
	caveats  []string
	// obstacle says why it cannot be imported.
	obstacle string
}

const credentialInURL = "its URL holds a credential, which a stack can send only in a header" //nolint:gosec // It is a message.

// mount is a folder that a container was given.
type mount struct {
	path     stack.Text
	readOnly bool
}

func (im *importer) draftOf(e inventory.Entry, launch launcher.Launch) *draft {
	from := im.path(e.File.Path)
	d := &draft{entry: &e, name: e.Name, label: fmt.Sprintf("%q in %s", e.Name, from), from: from, clients: im.readers(e.File)}
	if launch.Manager == launcher.MCPMSh {
		launch = im.behindMCPMSh(launch)
	}
	d.launch, d.caveats, d.Disabled = launch, launch.Caveats, e.Disabled
	switch {
	case launch.Manager == launcher.MCPMSh:
		d.obstacle = "mcpm.sh starts it, and its ~/.config/mcpm/servers.json does not say how"
	case launch.Command+launch.Source+launch.URL == "":
		d.obstacle = "it has neither a command nor a URL"
	case launch.Command != "" && launch.URL != "", e.Entry.Malformed && !isOnlyUntyped(e.Entry):
		d.obstacle = "its client would not accept it as it is written"
	case len(e.Binding) > 0:
		d.obstacle = "a stack cannot take over its " + strings.Join(e.Binding, " and ")
	case credential.Inline("", launch.URL) != "":
		d.obstacle = credentialInURL
	default:
		im.translate(d)
	}
	if launch.Manager != "" {
		d.caveats = append(d.caveats, string(launch.Manager)+" still chooses and starts the server behind it, which is therefore not pinned")
	}
	if file := d.Env["MEMORY_FILE_PATH"]; d.Source == "npm:@modelcontextprotocol/server-memory" && len(file.Refs()) == 0 && !filepath.IsAbs(file.String()) {
		d.obstacle = "it keeps its memories beside its code, where mcpm could neither read nor write them; " +
			"move them into a folder of their own, give the entry that file's whole path as MEMORY_FILE_PATH, and import again"
	}
	if len(e.Others) > 0 {
		d.caveats = append(d.caveats, "these keys in "+from+" are not carried over: "+strings.Join(e.Others, ", "))
	}
	return d
}

// isOnlyUntyped tells the common slip of a URL without a type, whose meaning is plain.
func isOnlyUntyped(entry clients.Entry) bool {
	return entry.URL != "" && entry.Transport == "" && !slices.Contains(slices.Collect(maps.Values(entry.Headers)), "")
}

func (im *importer) translate(d *draft) {
	launch := d.launch
	t := translator{draft: d, root: im.workspace.Root(), home: im.workspace.Machine.Home}
	if launch.URL != "" {
		d.URL, d.Headers = t.plain("URL", launch.URL).String(), t.values(launch.Headers, true)
		// Most clients try both transports, so their entries do not say which it is.
		if address, _, _ := strings.Cut(launch.URL, "#"); launch.Transport == stack.TransportSSE || strings.HasSuffix(address, "/sse") {
			d.Transport = stack.TransportSSE
		}
		if strings.Contains(launch.URL, "//127.0.0.1") || strings.Contains(launch.URL, "//localhost") {
			d.caveats = append(d.caveats, "something else on this machine, such as ToolHive, has to serve it, and what that runs is not pinned")
		}
		if variable := d.entry.BearerEnv; variable != "" {
			d.Headers["Authorization"] = "Bearer " + t.secret(secret{hint: variable, env: variable})
		}
		return
	}
	d.Source, d.Version, d.Bin = launch.Source, launch.Version, launch.Bin
	t.relative = d.entry.File.Scope == stack.ScopeProject && launch.Cwd == ""
	for _, m := range launch.Mounts {
		d.mounts = append(d.mounts, mount{t.plain("mount", m.Host), m.ReadOnly})
		d.caveats = append(d.caveats, "the folder that was mounted at "+m.Inside+" is granted at its own path instead")
	}
	if launch.Command != "" {
		d.Command = []stack.Text{t.plain("command", launch.Command)}
	}
	if d.Cwd = t.plain("cwd", launch.Cwd); launch.Cwd == "." {
		d.Cwd = stack.RefRoot.Text()
	}
	t.container = strings.HasPrefix(d.Source, "oci:")
	t.shell = slices.Contains([]string{"sh", "bash", "zsh"}, launch.Program())
	for i, arg := range launch.Args {
		name, value := credential.Argument(launch.Args, i)
		d.Args = append(d.Args, stack.Literal(arg[:strings.LastIndex(arg, value)])+t.text(name, value, true))
	}
	t.shell = false
	d.Env = t.values(launch.Env, false)
	for _, variable := range d.entry.Entry.PassEnv {
		d.Env[variable] = t.secret(secret{hint: variable, env: variable})
	}
}

// behindMCPMSh looks up what "mcpm run NAME" starts in that tool's own file.
func (im *importer) behindMCPMSh(launch launcher.Launch) launcher.Launch {
	file, _ := disk.Read(filepath.Join(im.workspace.Machine.Home, ".config", "mcpm", "servers.json"))
	var servers map[string]clients.Entry
	if json.Unmarshal(file.Data, &servers) != nil || launch.Args[0] != "run" {
		return launch
	}
	entry, known := servers[launch.Args[1]]
	if !known {
		return launch
	}
	inner := launcher.Parse(entry)
	inner.Caveats = append(inner.Caveats, "mcpm.sh keeps its own copy, with any credential, in ~/.config/mcpm/servers.json")
	return inner
}
