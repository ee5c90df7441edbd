package local

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/flow/client"
	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/behaviour/flow/memory"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/state"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// FlowSession joins the flow rule's session for the client that started this process. dir is the folder that the client
// works in. Every stack on the machine keeps its sessions in the same place, so a person's own servers and a team's
// share one. If the session's file cannot be opened, onError is called and the rule sees only this process's calls.
func FlowSession(home state.Home, dir string, onError func(error)) *flow.Session {
	userHome, _ := os.UserHomeDir() // Without a home folder, "~" is left as it is.
	if resolved, err := disk.Resolve(userHome); err == nil && userHome != "" {
		userHome = resolved
	}
	project := repo.Enclosing(dir)
	if _, holdsHome := disk.Within(project.Top, userHome); holdsHome {
		project = repo.Repo{Top: dir} // A dotfiles repository is not the project.
	}
	site := flow.Site{Home: userHome, Project: project.Top, Remotes: project.Remotes}
	// A desktop app starts its servers in the home folder or the root, and has no project.
	if _, holdsHome := disk.Within(dir, userHome); holdsHome {
		site.Project, site.Remotes = "", func() map[string]string { return nil }
	}
	// Identify the client now, because it may have exited by the time that the session's memory is opened.
	sessionName, err := client.Session()
	return flow.NewSession(site, func() (*memory.Memory, error) {
		if err != nil {
			return nil, err
		}
		return openSession(FlowDir(home), sessionName)
	}, onError)
}

// FlowDir returns the folder with a file for each client session, which holds what the flow rule remembers of it.
func FlowDir(home state.Home) string { return home.GuardPath("sessions") }

// openSession opens the memory of a client's session. Before it creates a new one, it deletes those of ended sessions.
func openSession(dir, name string) (*memory.Memory, error) {
	path := filepath.Join(dir, fmt.Sprintf("%s.v%d", name, memory.FormatVersion))
	if !disk.Exists(path) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		client.RemoveEnded(dir)
	}
	return memory.Open(path)
}

// LabelFacts returns the facts in a record from which the flow rule labels a server's tools, such as whether the server
// has an account or can reach any host.
func LabelFacts(record state.Record, name string) label.Server {
	server := record.Servers[name]
	_, guard := record.GuardOf(name)
	facts := label.Server{HasAccount: len(server.SecretNames()) > 0, Flow: guard.Flows[name]}
	switch blockName, sandbox := record.ConfineOf(name); {
	case server.Remote != nil:
		facts.Network, facts.IsRemote, facts.HasAccount = label.NamedHosts, true, true
	case blockName != "":
		switch {
		case slices.ContainsFunc(sandbox.Network, func(p host.Pattern) bool { return p.Name == host.Any }):
			facts.Network = label.AnyHost
		case len(sandbox.Network) > 0:
			facts.Network = label.NamedHosts
		case !sandbox.Optional:
			facts.Network = label.NoHosts
		}
		facts.HasSockets = len(sandbox.Sockets) > 0
		facts.HasFiles = len(sandbox.Read)+len(sandbox.Write) > 0 || sandbox.Tier == stack.Standard
	}
	return facts
}
