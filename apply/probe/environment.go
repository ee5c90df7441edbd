package probe

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/guard/launch"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// environment is the simulated machine on which a server runs for one listing.
type environment struct {
	launch.TrialRun
	// localPaths lists the paths of this machine that the server could mention in a definition.
	localPaths []string
	cleanup    func()
}

func (s Subject) newEnvironment(round int) (environment, error) {
	site, server := s.Site, s.Spec.Server
	machine := environment{
		TrialRun: launch.TrialRun{Home: site.Home, Record: site.Record, Server: s.Name, Root: site.Root},
		cleanup:  func() {},
	}
	if server.Remote != nil {
		machine.Anonymous = !s.Real
		return machine.withServer(server, site.Machine.Home), nil
	}
	machine.localPaths = []string{string(site.Home), site.Root}
	if s.Real {
		machine.localPaths = append(machine.localPaths, site.Machine.Home+string(filepath.Separator))
		return machine.withServer(server, site.Machine.Home), nil
	}

	err := os.MkdirAll(site.Home.CacheDir(), disk.Private.Dir)
	if err != nil {
		return environment{}, err
	}
	dir, err := os.MkdirTemp(site.Home.CacheDir(), "stage-")
	if err != nil {
		return environment{}, err
	}
	machine.cleanup = func() { _ = os.RemoveAll(dir) }
	dir, err = disk.Resolve(dir)
	if err == nil {
		machine, err = s.addSandbox(machine, dir, round)
	}
	if err != nil {
		machine.cleanup()
	}
	return machine, err
}

// withServer makes server the only server in the record, with path.home and path.project resolved.
func (machine environment) withServer(server state.Server, home string) environment {
	machine.Record.Servers = map[string]state.Server{machine.Server: server.WithTexts(func(text stack.Text) stack.Text {
		return text.Bind(stack.RefHome, home).Bind(stack.RefProject, machine.Root)
	})}
	return machine
}

// addSandbox sets up a strict sandbox in dir. Each round gets a different home, host name and secret placeholder.
func (s Subject) addSandbox(machine environment, dir string, round int) (environment, error) {
	site, server := s.Site, s.Spec.Server
	machine.ServerHome, machine.FakeHost = filepath.Join(dir, "home"), confine.FakeHost{
		Hostname: fmt.Sprintf("capture-%c", 'a'+round), Container: round == 1,
	}
	machine.Placeholder = fmt.Sprintf("mcpm-placeholder-%c", 'a'+round)
	var read []string
	if server.Package != nil {
		machine.Root = filepath.Join(dir, "project")
	} else {
		server, read = s.commandFiles(server)
	}
	machine = machine.withServer(withUser(server, round), machine.ServerHome)
	failures := []error{os.MkdirAll(machine.ServerHome, disk.Private.Dir), os.MkdirAll(machine.Root, disk.Private.Dir)}
	machine.Record.Servers[s.Name].WithTexts(func(text stack.Text) stack.Text {
		s.createPath(dir, machine.Root, text)
		return text
	})

	block := state.Confine{
		Servers: []string{s.Name}, Tier: stack.Strict, Level: string(confine.Probe().Level),
		Runtimes: site.Runtimes(server, site.Hidden()),
	}
	site.Root = machine.Root
	for i, path := range append([]string{dir}, read...) {
		grant, err := site.NewGrant(stack.Literal(path))
		failures = append(failures, err)
		if i == 0 {
			block.Write = append(block.Write, grant)
		} else {
			block.Read = append(block.Read, grant)
		}
	}
	machine.Record.Confines = map[string]state.Confine{"capture": block}
	return machine, errors.Join(failures...)
}

// withUser gives each round a different user name and shell, unless the stack sets those variables.
func withUser(server state.Server, round int) state.Server {
	name := stack.Literal(fmt.Sprintf("user-%c", 'a'+round))
	env := map[string]stack.Text{
		"USER": name, "LOGNAME": name, "SHELL": stack.Literal([]string{"/bin/sh", "/bin/bash"}[round]),
	}
	maps.Copy(env, server.Env)
	server.Env = env
	return server
}

// commandFiles guesses which folders a command must read to start: the repository, and the folders of the files in
// its arguments. It also returns the server with those paths resolved.
func (s Subject) commandFiles(server state.Server) (_ state.Server, read []string) {
	site, hidden := s.Site, s.Site.Hidden()
	tooWide := func(dir string) bool { return grants.Covers([]string{dir}, site.Machine.Home) }
	read = []string{site.Root}
	if s.Top != "" && !tooWide(s.Top) {
		read = []string{s.Top}
	}
	return server.WithTexts(func(text stack.Text) stack.Text {
		bound := text.Bind(stack.RefHome, site.Machine.Home).Bind(stack.RefProject, site.Root)
		path := bound.Bind(stack.RefRoot, site.Root).String()
		resolved, _ := disk.Resolve(path)
		info, err := os.Stat(path)
		if !filepath.IsAbs(path) || err != nil || grants.Covers(hidden, resolved) ||
			!info.Mode().IsRegular() && text != server.Cwd || tooWide(resolved) {
			return text
		}
		// Grant the whole folder, because a script loads the files next to it.
		if dir := filepath.Dir(resolved); info.Mode().IsRegular() && !tooWide(dir) {
			resolved = dir
		}
		read = append(read, resolved)
		return bound
	}), read
}

// createPath creates the path in an argument or variable, if that path is inside dir, because servers check that
// their folders exist. A project file is copied from the real project. Errors are ignored, and the server then runs
// without the path.
func (s Subject) createPath(dir, root string, text stack.Text) {
	word := text.Bind(stack.RefRoot, root).String()
	path := word[strings.IndexByte(word, '=')+1:]
	if !filepath.IsAbs(path) && filepath.IsLocal(path) && disk.Exists(filepath.Join(s.Site.Root, path)) {
		path = filepath.Join(root, path)
	}
	if _, inside := disk.Within(dir, filepath.Clean(path)); !inside {
		return
	}
	isFile := strings.Contains(strings.TrimPrefix(filepath.Base(path), "."), ".")
	if relative, inProject := disk.Within(root, filepath.Clean(path)); inProject {
		original := filepath.Join(s.Site.Root, relative)
		if resolved, _ := disk.Resolve(original); resolved == original {
			if file, err := disk.Read(original); err == nil && file.Exists {
				_ = disk.Write(path, file.Data, disk.Private)
				return
			}
			isFile = isFile && !disk.Exists(original)
		}
	}
	if isFile {
		path = filepath.Dir(path)
	}
	_ = os.MkdirAll(path, disk.Private.Dir)
}
