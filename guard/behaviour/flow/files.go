package flow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/behaviour/flow/shell"
	"mcpm/guard/behaviour/tools"
)

// Site says where on this machine a session works.
type Site struct {
	// Project is the top of the project's working tree, or "" if the client has no project. Home is the user's home
	// folder. Both are without symlinks.
	Project, Home string
	// Remotes returns the URLs of the project's git remotes by name.
	Remotes func() map[string]string
}

// noteRemotes records the project's own repositories. Only the session's first call counts, because an agent can add a
// remote.
func (m projectMemory) noteRemotes() {
	if m.AddFact(m.Key.Name(factProject, m.site.Project)) {
		for _, address := range m.site.Remotes() {
			host, path := splitRemote(address)
			owner, _, _ := strings.Cut(path, "/")
			m.AddFact(m.Key.Name(factOwner, owner))
			// A call to a code host's server, such as GitHub's, names a repository without its host.
			m.AddFact(m.Key.Name(factRemote, path))
			m.AddFact(m.Key.Name(factRemote, host+":"+path))
		}
	}
}

func (m projectMemory) isOwn(repository string) bool {
	return m.HasFact(m.Key.Name(factRemote, repository))
}

// splitRemote returns the host and the path of a git URL, which may have the form USER@HOST:PATH.
func splitRemote(address string) (host, path string) {
	separator := ":"
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address, separator = rest, "/"
	}
	host, path, hasHost := strings.Cut(strings.ToLower(address), separator)
	if !hasHost {
		host, path = "", host
	}
	return host[strings.LastIndexByte(host, '@')+1:], strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}

// resolve returns the absolute path, without symlinks, of a file that a call names.
func (s Site) resolve(dir, file string) string {
	file = filepath.FromSlash(strings.TrimPrefix(file, "file://"))
	if rest, inHome := strings.CutPrefix(file, "~"); inHome {
		file = filepath.Join(s.Home, rest)
	} else if !filepath.IsAbs(file) && !strings.HasPrefix(file, string(filepath.Separator)) {
		file = filepath.Join(dir, file)
	}
	// Resolve the file or else its folder, since a file that is about to be written does not exist yet.
	for _, name := range [...]string{"", filepath.Base(file)} {
		if resolved, err := filepath.EvalSymlinks(strings.TrimSuffix(file, name)); err == nil {
			return filepath.Join(resolved, name)
		}
	}
	return filepath.Clean(file)
}

func (s Site) inProject(file string) (below string, inside bool) {
	below, err := filepath.Rel(s.Project, file)
	return below, s.Project != "" && err == nil && filepath.IsLocal(below)
}

// file is what is known of a file's content.
type file struct {
	// class says how private the content is. A higher class is more private.
	class class
	// isUntrusted is true if strangers wrote it, as for a download or a dependency.
	isUntrusted bool
	// hasCredentials is true if its path suggests credentials, as .env and .ssh/config do.
	hasCredentials bool
	// result is the number of the result whose data was put into it, or 0.
	result uint64
}

// classify judges a file by where it is, by its name, and by what the session has put into it.
func (m projectMemory) classify(path string) file {
	below, inProject := m.site.inProject(path)
	if !inProject {
		below = path
	}
	pathParts := tools.Name(strings.Split(strings.ToLower(filepath.ToSlash(below)), "/"))
	f := file{class: personal, isUntrusted: pathParts.Has("downloads"), hasCredentials: holdsCredentials(pathParts)}
	switch {
	case pathParts.Has(dependencyFolders...) || strings.Contains(filepath.ToSlash(below), "go/pkg/mod/"):
		f.class, f.isUntrusted = output, true
	case len(pathParts) > 1 && pathParts[0] == "" && pathParts[1:2].Has("usr", "opt", "bin", "nix") &&
		m.isOutsideHome(path):
		f.class = output // It is installed software.
	case inProject && f.hasCredentials:
		f.class = settings
	case inProject:
		f.class = projectClass(pathParts)
	}
	sightings := m.Find(m.Key.Name(nameFile, path), nil)
	for _, s := range sightings {
		if class(s.Class) != authored {
			return file{max(class(s.Class), shared), f.isUntrusted, f.hasCredentials, s.Result}
		}
	}
	// A temporary file that the agent wrote itself, without private data, is not personal.
	if sightings != nil && f.class == personal && m.isOutsideHome(path) {
		f.class = output
	}
	return f
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// isOutsideHome reports whether a file outside the project is outside the home folder too, as temporary files are.
func (m projectMemory) isOutsideHome(path string) bool {
	below, err := filepath.Rel(m.site.Home, path)
	return err != nil || !filepath.IsLocal(below) || strings.HasPrefix(filepath.ToSlash(below), "AppData/Local/Temp/")
}

var dependencyFolders = []string{"node_modules", "vendor", "site-packages", "third_party", "third-party", ".cargo"}

func holdsCredentials(pathParts tools.Name) bool {
	name := pathParts.Last()
	words := tools.Split(name)
	switch {
	case words.Has("example", "sample", "template", "dist", "pub"), slices.Contains(sourceExtensions, words.Last()):
		return false
	case pathParts.Has(".ssh", ".aws", ".kube", ".gnupg", ".docker", "secrets", ".secrets"):
		return true
	}
	return words.Has("env", "envrc", "secret", "secrets", "credential", "credentials", "password", "passwords", "netrc",
		"npmrc", "pypirc", "pgpass", "htpasswd", "tfvars", "tfstate", "kubeconfig", "rsa", "ed25519") ||
		slices.Contains([]string{"pem", "key", "p12", "pfx", "token"}, words.Last()) ||
		words.Has("service") && words.Has("account")
}

var sourceExtensions = strings.Fields("go js jsx mjs ts tsx py rb rs java kt cs c h cpp php swift vue md")

func projectClass(pathParts tools.Name) class {
	words := tools.Split(pathParts.Last())
	switch {
	case pathParts.Has("private", "confidential") && !slices.Contains(sourceExtensions, words.Last()):
		return records
	case pathParts.Has("docs", "doc", "test", "tests", "testdata", "fixtures"),
		words.Has("readme", "changelog", "license", "contributing", "requirements", "cmakelists"):
		return code
	}
	switch words.Last() {
	case "csv", "tsv", "xlsx", "jsonl", "ndjson", "sqlite", "db", "dump", "bak", "pdf", "docx", "eml":
		return records
	case "md", "txt", "rst":
		return note
	case "log":
		return output
	}
	return code
}

// indirectLeak returns the leak in the files and variables that a call sends by name, without quoting their content.
func (m projectMemory) indirectLeak(in shell.Input, to audience) leak {
	for _, path := range in.Files {
		if f := m.classify(path); !to.acceptsFile(f.class) {
			return leak{"a private file", f.result, f.class}
		}
	}
	switch {
	case in.HasSecrets && !to.acceptsSecret(settings):
		return leak{what: "a credential from the environment", class: settings}
	case in.HasRecords && !to.acceptsFile(shared):
		return leak{what: "the answer to a query", class: shared}
	}
	return leak{}
}

// noteCopies remembers the files into which a call puts private data, so that sending such a file later counts as
// sending the data. content is the call's own text. Data counts as private here if it would need approval in a commit.
func (m projectMemory) noteCopies(copies []shell.Copy, content []byte) {
	quoted := m.weigh(m.search(content), destination{audience: commits})
	for _, c := range copies {
		found := m.indirectLeak(c.Input, commits)
		if found.what == "" {
			found = quoted
		}
		if found.what == "" {
			// The target is the agent's own work only if no source is more private than a log.
			if !slices.ContainsFunc(c.Files, func(path string) bool { return m.classify(path).class > output }) {
				m.addName(nameFile, c.To, 0, authored)
			}
			continue
		}
		// The data may be committed if it goes into git's index, whose path is empty, or into a file of the project.
		// A file of credentials does not count, since git usually ignores it.
		if _, inProject := m.site.inProject(c.To); c.To == "" || inProject && !m.classify(c.To).hasCredentials {
			m.addName(nameCommitted, m.site.Project, found.result, found.class)
		}
		m.addName(nameFile, c.To, found.result, found.class)
	}
}
