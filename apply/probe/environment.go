package probe

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/guard/launch"
	"mcpm/guard/pins"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// environment is the simulated machine on which a server runs while it lists its definitions.
type environment struct {
	launch.Options
	// paths holds the folders that are replaced by references in a pinned definition, so that it is the same on every
	// machine.
	paths pins.Paths
	// localPaths lists the paths of this machine that must not remain in a pinned definition.
	localPaths []string
	cleanup    func()
}

// newEnvironment sets up the machine for one round of a capture, which is 0 or 1. A remote server, or one that the
// user chose with --probe, runs on the real machine, and any other in a temporary sandbox. The caller must call
// cleanup.
func (s Subject) newEnvironment(round int) (environment, error) {
	site, server := s.Site, s.Spec.Server
	env := environment{
		Options: launch.Options{Home: site.Home, Record: site.Record, Server: s.Name, Root: site.Root},
		paths:   pins.Paths{}, cleanup: func() {},
	}
	if server.Remote != nil {
		env.Anonymous = !s.WithRealSecrets
		return env.withServer(server, site.Machine.Home), nil
	}
	env.localPaths = []string{string(site.Home), site.Root}
	if s.WithRealSecrets {
		env.localPaths = append(env.localPaths, site.Machine.Home+string(filepath.Separator))
		const withHome = true
		s.addRealFolders(env.paths, withHome)
		env.paths[pins.HomeRef] = append(env.paths[pins.HomeRef],
			withResolved(state.Checkout{Home: site.Home, Root: site.Record.Root}.ServerHome(s.Name))...)
		return env.withServer(server, site.Machine.Home), nil
	}

	err := os.MkdirAll(site.Home.CacheDir(), disk.Private.Dir)
	if err != nil {
		return environment{}, err
	}
	dir, err := os.MkdirTemp(site.Home.CacheDir(), "stage-")
	if err != nil {
		return environment{}, err
	}
	env.cleanup = func() { _ = os.RemoveAll(dir) }
	dir, err = disk.Resolve(dir)
	if err == nil {
		env, err = s.addSandbox(env, dir, round)
	}
	if err != nil {
		env.cleanup()
	}
	return env, err
}

// withServer makes server the only server in the record, with path.home and path.project resolved.
func (env environment) withServer(server state.Server, home string) environment {
	env.Record.Servers = map[string]state.Server{env.Server: server.WithTexts(func(text stack.Text) stack.Text {
		return text.Bind(stack.RefHome, home).Bind(stack.RefProject, env.Root)
	})}
	return env
}

// addSandbox sets up a strict sandbox in dir. The server is listed twice (rounds 0 and 1), and each round gets a
// different home, host name and secret placeholder.
func (s Subject) addSandbox(env environment, dir string, round int) (environment, error) {
	site, server := s.Site, s.Spec.Server
	s.secretFiles = site.SecretFiles()
	env.ServerHome = filepath.Join(dir, "home")
	env.FakeHost = confine.FakeHost{Hostname: fmt.Sprintf("capture-%c", 'a'+round), Container: round == 1}
	env.Placeholders, server = s.placeholders(dir, round), s.withShapedVariables(server, round)
	maps.Copy(env.Placeholders.Secrets, s.Spec.Secrets)
	env.paths[pins.HomeRef] = []string{env.ServerHome}
	var readable []string
	if server.Package != nil {
		env.Root = filepath.Join(dir, fmt.Sprintf("mcpmproject%c", 'a'+round))
		env.paths[pins.RootRef], env.paths[pins.RootNameRef] = []string{env.Root}, []string{filepath.Base(env.Root)}
		for _, name := range projectManifests {
			s.copyProjectFile(env.Root, name)
		}
		if s.attempt == withProjectFiles {
			createRepository(env.Root)
		}
	} else {
		server, readable = s.commandFiles(server)
		s.addRealFolders(env.paths, mentionsHome(s.Spec.Server))
	}
	env = env.withServer(withUser(server, round), env.ServerHome)
	failures := []error{os.MkdirAll(env.ServerHome, disk.Private.Dir), os.MkdirAll(env.Root, disk.Private.Dir)}
	env.Record.Servers[s.Name].WithTexts(func(text stack.Text) stack.Text {
		s.createPath(dir, env.Root, text)
		return text
	})

	block := state.Confine{
		Servers: []string{s.Name}, Tier: stack.Strict, Level: string(confine.Probe().Level),
		Runtimes: site.Runtimes(server, site.Hidden()), Network: s.Spec.Network,
	}
	if _, declared := site.Record.ConfineOf(s.Name); len(block.Network) > 0 {
		block.Route = declared.Route
	}
	site.Root = env.Root
	for i, path := range append([]string{dir}, readable...) {
		grant, err := site.NewGrant(stack.Literal(path))
		failures = append(failures, err)
		if i == 0 {
			block.Write = append(block.Write, grant)
		} else {
			block.Read = append(block.Read, grant)
		}
	}
	env.Record.Confines = map[string]state.Confine{"capture": block}
	return env, errors.Join(failures...)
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
func (s Subject) commandFiles(server state.Server) (_ state.Server, readable []string) {
	site, hidden := s.Site, append(s.Site.Hidden(), s.secretFiles...)
	tooWide := func(dir string) bool { return grants.Covers([]string{dir}, site.Machine.Home) }
	readable = []string{site.Root}
	if s.RepoRoot != "" && !tooWide(s.RepoRoot) {
		readable = []string{s.RepoRoot}
	}
	return server.WithTexts(func(text stack.Text) stack.Text {
		bound := text.Bind(stack.RefHome, site.Machine.Home).Bind(stack.RefProject, site.Root)
		path := bound.Bind(stack.RefRoot, site.Root).String()
		resolved, _ := disk.Resolve(path)
		info, err := os.Stat(path)
		// Grant only an existing file, or the working folder, and never one that is hidden or would expose the home folder.
		if !filepath.IsAbs(path) || err != nil || grants.Covers(hidden, resolved) ||
			!info.Mode().IsRegular() && text != server.Cwd || tooWide(resolved) {
			return text
		}
		// Grant the whole folder, because a script loads the files next to it.
		if dir := filepath.Dir(resolved); info.Mode().IsRegular() && !tooWide(dir) {
			resolved = dir
		}
		readable = append(readable, resolved)
		return bound
	}), readable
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
		if s.copyProjectFile(root, relative) {
			return
		}
		isFile = isFile && !disk.Exists(filepath.Join(s.Site.Root, relative))
	}
	if isFile && s.attempt == withProjectFiles {
		createFile(path)
	}
	if isFile {
		path = filepath.Dir(path)
	}
	_ = os.MkdirAll(path, disk.Private.Dir)
}

// projectManifests are the files that say what kind of project a folder is. Some servers offer a tool only in a project
// of their kind.
var projectManifests = []string{
	"package.json", "pnpm-workspace.yaml", "nx.json", "lerna.json", "turbo.json", "angular.json", "components.json",
	"tsconfig.json", "pyproject.toml", "go.mod", "Cargo.toml",
}

// copyProjectFile copies a file of the real project into root, and reports whether there is such a file. It follows no
// symlink, since that could lead out of the project, and leaves out the file of a brokered secret.
func (s Subject) copyProjectFile(root, relative string) bool {
	original := filepath.Join(s.Site.Root, relative)
	if resolved, _ := disk.Resolve(original); resolved != original {
		return false
	}
	if slices.ContainsFunc(s.secretFiles, func(file string) bool { return disk.SameFile(file, original) }) {
		return false
	}
	file, err := disk.Read(original)
	if err != nil || !file.Exists {
		return false
	}
	_ = disk.Write(filepath.Join(root, relative), file.Data, disk.Private) // The server then runs without the file.
	return true
}

// createRepository makes dir an empty git repository. If that fails, the server runs without one.
func createRepository(dir string) {
	_ = disk.Write(filepath.Join(dir, ".git", "HEAD"), []byte("ref: refs/heads/main\n"), disk.Private)
	for _, name := range []string{"objects", "refs"} {
		_ = os.MkdirAll(filepath.Join(dir, ".git", name), disk.Private.Dir)
	}
}
