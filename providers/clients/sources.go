package clients

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/spec/stack"
)

// Source is a file that a client may read servers from. It need not exist.
type Source struct {
	Client string
	Scope  stack.Scope
	// Path has its links unresolved. It holds a * if it is a pattern that nothing matches.
	Path string
	// Documented says that the vendor bears the location out; otherwise it is a convention.
	Documented bool
	// Editable says that the file is in the format that [Client.Format] gives for the scope.
	Editable bool

	format     *Format
	under      []string
	perProject string
	sharedWith *Client
}

// commonFormat is the shape that most tools have settled on.
var commonFormat = Format{
	stdio: typeNames{"", "stdio", "local"}, http: untypedHTTP, sse: untypedSSE, otherURL: "serverUrl",
}

// rooCode is discontinued, so mcpm reads what it has left and writes nothing for it.
var rooCode = Client{
	ID: "roo-code", Title: "Roo Code",
	user: config{also: []place{
		{path: "APP/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json", format: &commonFormat},
	}},
	project: config{documented: true, also: []place{{path: ".roo/mcp.json", format: &commonFormat}}},
}

// Sources lists every file that a known client may read in the scope. A file
// with several readers is listed for each.
func Sources(m Machine, scope stack.Scope, root string) []Source {
	var sources []Source
	for _, c := range append(All(), &rooCode) {
		cfg := &c.user
		if scope == stack.ScopeProject {
			cfg = &c.project
		}
		for _, p := range slices.Concat(cfg.moved, cfg.files, cfg.also) {
			for _, path := range m.matches(p, scope, root) {
				sources = append(sources, Source{
					Client: c.ID, Scope: scope, Path: path,
					Documented: cfg.documented && !p.convention, Editable: p.format == nil && p.under == nil,
					format: cmp.Or(p.format, cfg.format), under: p.under, perProject: cfg.perProject, sharedWith: cfg.sharedWith,
				})
			}
		}
	}
	return sources
}

// SourceAt returns the source for a file that a stack names for the client.
func (c *Client) SourceAt(scope stack.Scope, path string) Source {
	cfg := c.config(scope)
	return Source{
		Client: c.ID, Scope: scope, Path: path, Editable: true,
		format: cfg.format, perProject: cfg.perProject, sharedWith: cfg.sharedWith,
	}
}

// matches returns the files that fit a place's pattern, or else the place itself.
func (m Machine) matches(p place, scope stack.Scope, root string) []string {
	base, rest := root, p.path
	if scope != stack.ScopeProject {
		var name string
		name, rest, _ = strings.Cut(p.path, "/")
		base = m.base(name)
		if base == "" || p.on != 0 && p.on&m.system() == 0 {
			return nil
		}
	}
	var paths []string
	if strings.Contains(rest, "*") {
		paths, _ = fs.Glob(os.DirFS(base), rest) // The pattern is constant, and a bad one is all that Glob fails on.
	}
	if len(paths) == 0 {
		paths = []string{rest}
	}
	for i, path := range paths {
		paths[i] = filepath.Join(base, filepath.FromSlash(path))
	}
	return paths
}
