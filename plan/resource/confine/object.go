package confine

import (
	"fmt"
	"path/filepath"

	"mcpm/guard/confine"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// Object is a sandbox as plans show it.
type Object struct {
	Servers []string       `json:"servers"`
	Tier    stack.Tier     `json:"tier"`
	Read    []Grant        `json:"read"`
	Write   []Grant        `json:"write"`
	Network []host.Pattern `json:"network"`
	Sockets []Grant        `json:"sockets,omitempty"`
	// Route holds the proxy and the certificate authorities with which this machine reaches the hosts.
	Route state.Network `json:"route,omitzero"`
	// Project is the folder that the "project" tier makes readable, if there is one.
	Project string `json:"project,omitempty"`
	// Runtimes are the folders in which the servers' programs are installed. They are readable too.
	Runtimes []string `json:"runtimes"`
	Required bool     `json:"required"`
	// Level is the machine's sandbox mechanism, and ABI is its version of Landlock.
	Level string `json:"level"`
	ABI   int    `json:"abi,omitempty"`
}

// Grant is a granted path. Target is that path with its symlinks resolved.
type Grant struct {
	Path   string `json:"path"`
	Target string `json:"target"`
}

func newObject(block state.Confine, root string) *Object {
	show := func(granted []state.Grant) []Grant {
		shown := []Grant{}
		for _, grant := range granted {
			shown = append(shown, Grant{
				Path: resource.ShowText(grant.Path, root), Target: resource.ShowText(grant.Target, root),
			})
		}
		return shown
	}
	var project string
	if block.Project != "" {
		project = filepath.Clean(resource.ShowText(block.Project, root))
	}
	return &Object{
		Project: project, Sockets: show(block.Sockets), Route: block.Route,
		Servers: block.Servers, Tier: block.Tier, Read: show(block.Read), Write: show(block.Write),
		Network: append([]host.Pattern{}, block.Network...), Runtimes: append([]string{}, block.Runtimes...),
		Required: !block.Optional, Level: block.Level, ABI: block.ABI,
	}
}

// Members implements [change.Group].
func (o *Object) Members() []addr.Address { return resource.Addresses(addr.Server, o.Servers) }

var levelDescriptions = map[confine.Level]string{
	confine.Namespaces: "namespaces, Landlock and seccomp: files, sockets, network and processes are confined",
	confine.Landlock:   "Landlock and seccomp: files, sockets and network are confined",
	confine.Seatbelt:   "Seatbelt: files, sockets and network are confined",
	confine.None:       "none on this machine",
}

// Describe implements [change.Object].
func (o *Object) Describe(d *change.Description) {
	d.Headline[0] = string(o.Tier)
	d.Minor, d.Brief = []string{"project", "runtime", "trusts", "sandbox", "landlock"}, []string{"confines", "required"}
	for _, server := range o.Members() {
		d.AddItems("confines", server.String())
	}
	d.AddItems("project", o.projectFolders()...)
	describeGrants(d, "read", o.Read)
	describeGrants(d, "write", o.Write)
	describeGrants(d, "socket", o.Sockets)
	d.AddItems("runtime", o.Runtimes...)
	for _, pattern := range o.Network {
		d.AddItems("network", pattern.String())
	}
	d.AddIf(len(o.Network) == 0, "network", "closed")
	d.AddRoute(o.Route)
	d.AddIf(!o.Required, "required", "no")
	d.Add("sandbox", levelDescriptions[confine.Level(o.Level)])
	d.AddIf(o.ABI > 0, "landlock", fmt.Sprint("ABI ", o.ABI))
}

func describeGrants(d *change.Description, label string, granted []Grant) {
	for _, grant := range granted {
		text := change.Quote(grant.Path)
		if grant.Target != grant.Path {
			text += ", a link to " + change.Quote(grant.Target)
		}
		d.AddKeyed(label, text, "")
	}
}

// projectFolders returns [Object.Project] as a list, which is empty if there is no such folder.
func (o *Object) projectFolders() []string {
	if o.Project == "" {
		return nil
	}
	return []string{o.Project}
}
