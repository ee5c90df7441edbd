package usage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/guard/report"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/edit"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// maxGrants limits the number of proposed folders. Beyond it, folders are replaced by their parents. It also limits
// the lists in the proposed block's comments.
const maxGrants = 8

// confineBlock returns the text of a confine block for the server's observed use, or "" if its present block cannot be
// narrowed. It never widens an existing sandbox, and never grants a path that holds secrets.
func (p proposer) confineBlock(use report.ServerUse, server state.Server) string {
	currentName, current := p.applied.ConfineOf(use.Name)
	confined := currentName != ""
	if confined && !p.canNarrow(currentName, server) {
		return ""
	}
	name, advice := p.nameBlock("confine", currentName, current.Servers, use.Name)
	block := edit.Block{Kind: "confine", Name: name}
	block.Set("servers", edit.References("server", []string{use.Name}))

	write := p.grantableFolders(use.Written)
	if confined {
		write = slices.DeleteFunc(write, func(dir string) bool { return !grants.Covers(p.targets(current.Write), dir) })
	}
	withoutArgs := server
	withoutArgs.Args = nil
	// Keep an existing grant if it is exactly a written file or a path in the server's variables. Keep all grants if
	// some tool's writes cannot be observed.
	kept := slices.DeleteFunc(p.targets(current.Write), func(grant string) bool {
		return len(use.UnknownWriters) == 0 && !slices.Contains(use.Written, grant) &&
			!slices.Contains(p.configuredPaths(withoutArgs), grant)
	})
	if !confined && len(use.UnknownWriters) > 0 {
		kept = p.grantableFolders(append(p.configuredPaths(server), p.ws.Root()))
	}
	write = outermost(append(write, kept...))
	if current.Tier == stack.Strict || current.Tier == stack.Standard {
		block.Set("tier", edit.String(string(current.Tier)))
	}
	read := p.readablePaths(use, server, current, confined)
	read = slices.DeleteFunc(outermost(read), func(path string) bool { return grants.Covers(write, path) })
	block.Set("read", edit.List(read, p.expression))
	if !confined {
		block.Comment("Confined, it starts with an empty home. Grant the folders in which it keeps its own data.")
	}
	if len(use.UnknownWriters) > 0 {
		block.Comment("Not narrowed, because mcpm cannot see where these tools write: " +
			strings.Join(use.UnknownWriters[:min(len(use.UnknownWriters), maxGrants)], ", "))
	}
	if uncovered := slices.DeleteFunc(slices.Clone(use.Written), func(path string) bool {
		resolved, _ := disk.Resolve(path)
		return grants.Covers(write, resolved)
	}); len(uncovered) > 0 {
		block.Comment("It also wrote these, and this block would stop that: " +
			strings.Join(uncovered[:min(len(uncovered), maxGrants)], ", "))
	}
	block.Set("write", edit.List(write, p.expression))
	p.setNetwork(&block, use, server, confined)
	// As in "mcpm add", a new block lets the server start on a machine without a sandbox, unless a policy forbids that.
	if current.Optional || !confined && !p.requiresConfine {
		block.Set("required", "false")
	}
	return commentLine(fmt.Sprintf("What %s was seen to use. %s", addr.Server(use.Name), advice)) + block.String() + "\n"
}

// canNarrow reports whether a server's current block can be replaced by a narrower one. A stack cannot replace a block
// from a module, and a machine without a sandbox does not record which hosts the server reaches.
func (p proposer) canNarrow(name string, server state.Server) bool {
	wasEnforced := confine.Level(p.applied.Confines[name].Level) != confine.None || server.ConfinedByEngine()
	return wasEnforced && edit.Declares(p.file, "confine", name)
}

// readablePaths returns the paths that a server must read and that its sandbox tier does not already allow. Reads
// during startup are not observed, so a confined server keeps all its current grants.
func (p proposer) readablePaths(
	use report.ServerUse, server state.Server, current state.Confine, confined bool,
) []string {
	site := p.site()
	paths := p.targets(slices.Concat(current.Read, current.Write))
	if !confined {
		paths = p.grantableFolders(slices.Concat(use.Read, p.configuredPaths(server), p.scriptPaths(server)))
		// A file directly in the home folder can be granted, although the home folder itself cannot.
		for _, path := range slices.Concat(use.Read, p.configuredPaths(server)) {
			if filepath.Dir(path) == site.Machine.Home && disk.Exists(path) && !grants.Covers(site.Hidden(), path) {
				paths = append(paths, path)
			}
		}
	}
	if current.Tier == stack.Strict {
		return paths
	}
	allowedByTier := confine.SystemFolders(site.Machine.OS)
	if project := site.NewProject(); project != "" {
		allowedByTier = append(allowedByTier, filepath.Clean(p.ws.Expand(project)))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return grants.Covers(allowedByTier, path) })
}

// scriptPaths returns the absolute paths in the arguments of a server's command.
func (p proposer) scriptPaths(server state.Server) []string {
	if len(server.Command) == 0 {
		return nil
	}
	return p.configuredPaths(state.Server{Args: server.Command[1:]})
}

func (p proposer) site() grants.Site {
	return grants.Site{Machine: p.ws.Machine, Home: p.ws.Home, Root: p.ws.Root(), Record: p.applied}
}

// setNetwork sets the hosts that the block grants: those that a confined server reached, or else those that its calls
// named. An image keeps its current hosts, because mcpm does not see a container's connections.
func (p proposer) setNetwork(block *edit.Block, use report.ServerUse, server state.Server, confined bool) {
	hosts := use.Hosts
	if confined {
		hosts = use.ReachedHosts
	}
	hosts = slices.DeleteFunc(slices.Clone(hosts), func(name string) bool {
		pattern, err := host.Parse(name)
		return err != nil || pattern.Wildcard()
	})
	switch {
	case confined && server.RunsUnderEngine():
		_, current := p.applied.ConfineOf(use.Name)
		for _, pattern := range current.Network {
			hosts = append(hosts, pattern.String())
		}
	case !confined && len(server.SecretNames()) > 0:
		block.Comment("It has a secret for some service. Once it is confined, the next report names its hosts.")
		hosts = append(hosts, "*")
	case len(use.RefusedHosts) > 0:
		block.Comment("It was kept from " + strings.Join(use.RefusedHosts[:min(len(use.RefusedHosts), maxGrants)], ", "))
	}
	block.Set("network", edit.List(hosts, edit.String))
}

// targets returns the paths on this machine that the grants lead to.
func (p proposer) targets(granted []state.Grant) []string {
	var paths []string
	for _, grant := range granted {
		paths = append(paths, p.ws.Expand(grant.Target))
	}
	return paths
}

// configuredPaths returns the absolute paths in a server's variables and arguments.
func (p proposer) configuredPaths(server state.Server) []string {
	var paths []string
	server.Command = nil
	server.WithTexts(func(text stack.Text) stack.Text {
		if path := p.ws.Expand(text); filepath.IsAbs(path) {
			paths = append(paths, filepath.Clean(path))
		}
		return text
	})
	return paths
}

// grantableFolders returns a few existing folders that contain the paths. Folders are granted instead of files,
// because a grant on a file does not allow replacing that file.
func (p proposer) grantableFolders(paths []string) []string {
	site := p.site()
	hidden := site.Hidden()
	ungrantable := func(dir string) bool {
		return !filepath.IsAbs(dir) || grants.Covers(hidden, dir) || grants.Covers([]string{dir}, site.Machine.Home) ||
			filepath.Dir(dir) == dir
	}
	var dirs []string
	for _, path := range paths {
		resolved, _ := disk.Resolve(path)
		for dir := range disk.SelfAndParents(resolved) {
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				dirs = append(dirs, dir)
				break
			}
		}
	}
	dirs = outermost(slices.DeleteFunc(dirs, ungrantable))
	// While there are too many folders, replace each with its parent, as far as that can be granted.
	for merged := true; merged && len(dirs) > maxGrants; dirs = outermost(dirs) {
		merged = false
		for i, dir := range dirs {
			if dir != site.Root && !ungrantable(filepath.Dir(dir)) {
				dirs[i], merged = filepath.Dir(dir), true
			}
		}
	}
	return dirs
}

// outermost removes each path that lies inside another of the paths.
func outermost(paths []string) []string {
	const separator = string(filepath.Separator)
	var kept []string
	for _, path := range slices.SortedFunc(slices.Values(paths), func(a, b string) int {
		return strings.Compare(a+separator, b+separator)
	}) {
		if len(kept) == 0 || !grants.Covers(kept[len(kept)-1:], path) {
			kept = append(kept, path)
		}
	}
	return kept
}

// expression writes a path relative to the stack root or the home folder, so that it works on a teammate's machine.
func (p proposer) expression(path string) edit.Expression {
	for _, base := range []stack.Ref{stack.RefRoot, stack.RefHome} {
		dir := p.ws.Expand(base.Text())
		if _, inside := disk.Within(dir, path); inside {
			return edit.Text(base.Text() + stack.Literal(filepath.ToSlash(path[len(dir):])))
		}
	}
	return edit.String(filepath.ToSlash(path))
}
