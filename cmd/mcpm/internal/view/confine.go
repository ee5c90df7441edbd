package view

import (
	"fmt"

	"mcpm/guard/confine"
	"mcpm/plan"
	"mcpm/spec/addr"
)

var guarantees = map[confine.Level]string{
	confine.Namespaces: "namespaces, Landlock and seccomp: files, sockets, network and processes are confined",
	confine.Landlock:   "Landlock and seccomp: files, sockets and network are confined",
	confine.Seatbelt:   "Seatbelt: files, sockets and network are confined",
	confine.None:       "none on this machine",
}

func confineView(block *plan.ConfineObject) view {
	v := view{headline: [2]string{string(block.Tier)}}
	for _, server := range block.Servers {
		v.addItems("confines", []string{addr.Server(server).String()})
	}
	if block.Project != "" {
		v.addItems("project", []string{block.Project})
	}
	v.addGrants("read", block.Read)
	v.addGrants("write", block.Write)
	v.addItems("runtime", block.Runtimes)
	for _, pattern := range block.Network {
		v.addItems("network", []string{pattern.String()})
	}
	if len(block.Network) == 0 {
		v.add("network", "closed")
	}
	if !block.Required {
		v.add("required", "no")
	}
	v.add("sandbox", guarantees[confine.Level(block.Level)])
	if block.ABI > 0 {
		v.add("landlock", fmt.Sprint("ABI ", block.ABI))
	}
	return v
}

func (v *view) addGrants(label string, grants []plan.GrantObject) {
	for _, grant := range grants {
		shown := word(grant.Path)
		if grant.Target != grant.Path {
			shown += ", a link to " + word(grant.Target)
		}
		v.attributes = append(v.attributes, attribute{label: label, key: shown})
	}
}
