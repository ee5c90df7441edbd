package confine

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/guard/local"
	"mcpm/guard/remote/web"
	"mcpm/plan/resource"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Bind resolves the grants, and records the machine's hidden paths and sandbox support. The servers and the clients
// must be bound already, since a sandbox exposes the servers' runtimes and hides the clients' files.
func (*Kind) Bind(b *resource.Binding) {
	if len(b.Record.Confines) == 0 {
		return
	}
	if b.RepoOnly {
		bindInRepo(b)
		return
	}
	support := b.Workspace.SandboxSupport()
	// Each path is hidden both as it is written and where it leads.
	for _, hiddenPath := range siteOf(b).Hidden() {
		resolved, _ := disk.Resolve(hiddenPath) // A symlink that cannot be followed is hidden by its own path.
		b.Record.HiddenPaths = append(b.Record.HiddenPaths, hiddenPath, cmp.Or(resolved, hiddenPath))
	}
	b.Record.HiddenPaths = sorted.Union(b.Record.HiddenPaths)
	site := siteOf(b)
	for _, declared := range b.Stack.Confines {
		block := resolveGrants(b, declared, site.NewGrant)
		block.Level, block.ABI = string(support.Level), support.ABI
		if len(block.Network) > 0 && support.Level != confine.None {
			block.Route = bindRoute(b, declared)
		}
		if block.Tier == stack.Project {
			block.Project = site.NewProject()
		}
		for _, server := range block.Servers {
			block.Runtimes = sorted.Union(block.Runtimes, site.Runtimes(b.Record.Servers[server], b.Record.HiddenPaths))
		}
		b.Record.Confines[declared.Name] = block
	}
	for _, name := range sorted.Keys(b.Record.Confines) {
		noteGaps(b, name)
	}
}

// bindRoute returns the proxy settings of this environment, since a desktop app may not pass them on.
func bindRoute(b *resource.Binding, declared stack.Confine) state.Network {
	network, err := web.SandboxNetworkFrom(b.Workspace.Machine.Getenv)
	if err != nil {
		problem, advice := remedy.Split(err)
		b.Refuse(declared.Range, "Cannot tell how to reach the hosts of "+addr.Confine(declared.Name).String(),
			problem+". "+advice+".")
	}
	return local.RecordNetwork(network)
}

func siteOf(b *resource.Binding) grants.Site {
	ws := b.Workspace
	return grants.Site{Machine: ws.Machine, Home: ws.Home, Root: ws.Root(), Record: b.Record}
}

// bindInRepo is Bind for a review, where path.home stays a reference. It lists the usual hidden paths under that
// reference, so that the review can tell when a grant exposes one of them.
func bindInRepo(b *resource.Binding) {
	ws, home := b.Workspace, stack.RefHome.Text().String()
	noEnvironment := func(string) string { return "" }
	b.Record.HiddenPaths = sorted.Union(
		confine.SecretPaths(ws.Machine.OS, home, noEnvironment),
		clients.UserPaths(clients.Machine{OS: ws.Machine.OS, Home: home, Getenv: noEnvironment}),
		[]string{string(state.DefaultHome(home))},
	)
	resolve := func(path stack.Text) (state.Grant, error) {
		if !slices.Contains(path.Refs(), stack.RefHome) {
			return grants.Site{Root: ws.Root()}.NewGrant(path)
		}
		if rest, inHome := strings.CutPrefix(string(path), home); inHome && filepath.IsLocal("./"+rest) {
			path = stack.Text(filepath.Clean(string(path)))
		} else {
			// This path resolves differently on each machine, so assume that it contains secrets.
			b.Record.HiddenPaths = append(b.Record.HiddenPaths, path.String())
		}
		return state.Grant{Path: path, Target: path}, nil
	}
	for _, declared := range b.Stack.Confines {
		block := resolveGrants(b, declared, resolve)
		if up, err := filepath.Rel(ws.Root(), ws.Repo.Top); err == nil && block.Tier == stack.Project {
			block.Project = stack.RefRoot.Text() + stack.Literal(string(filepath.Separator)+up)
		}
		b.Record.Confines[declared.Name] = block
	}
}

// resolveGrants returns the declared block with each grant resolved, sorted and without duplicates.
func resolveGrants(
	b *resource.Binding, declared stack.Confine, resolve func(stack.Text) (state.Grant, error),
) state.Confine {
	block := b.Record.Confines[declared.Name]
	for _, list := range []*[]state.Grant{&block.Read, &block.Write, &block.Sockets} {
		var resolved []state.Grant
		for _, unresolved := range *list {
			grant, err := resolve(b.ExpandHome(unresolved.Path))
			if err != nil {
				b.Refuse(declared.Range, "Cannot grant a path of "+addr.Confine(declared.Name).String(),
					err.Error()+". Correct the path.")
			}
			resolved = append(resolved, grant)
		}
		slices.SortFunc(resolved, func(a, b state.Grant) int { return cmp.Compare(a.Path, b.Path) })
		*list = slices.Compact(resolved)
	}
	return block
}
