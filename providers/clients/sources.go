package clients

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/configfile"
	"mcpm/spec/stack"
)

// Source is a file that a client may read servers from. It need not exist.
type Source struct {
	Client string
	Scope  stack.Scope
	// Path may contain unresolved symlinks. It contains a * if it is a pattern that matches no file.
	Path string
	// Documented is true if the vendor confirms the location. Otherwise the location is only a convention.
	Documented bool
	// Editable is true if the file has the format that [Client.Format] returns for the scope.
	Editable bool

	// These fields are copied from the file's [scopeConfig] and [location]. format is nil if it is not known.
	format      *Format
	keyPath     []string
	projectsKey string
	sharedWith  *Client
}

// commonFormat is the format that most tools use.
var commonFormat = Format{
	Stdio: configfile.TypeNames{"", "stdio", "local"}, HTTP: configfile.UntypedHTTP, SSE: configfile.UntypedSSE,
	OtherURL: "serverUrl",
}

// rooCode is discontinued, so mcpm reads its leftover files but writes none.
var rooCode = Client{
	ID: "roo-code", Title: "Roo Code",
	user: scopeConfig{readOnlyFiles: []location{
		{path: "APP/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json", format: &commonFormat},
	}},
	project: scopeConfig{documented: true, readOnlyFiles: []location{{path: ".roo/mcp.json", format: &commonFormat}}},
}

// Sources lists every file that a known client may read in the scope. A file that several clients read is listed
// once for each.
func Sources(m Machine, scope stack.Scope, root string) []Source {
	var sources []Source
	for _, c := range append(All(), &rooCode) {
		cfg := &c.user
		if scope == stack.ScopeProject {
			cfg = &c.project
		}
		for _, p := range slices.Concat(cfg.envOverrides, cfg.files, cfg.readOnlyFiles) {
			for _, path := range m.expandGlob(p, scope, root) {
				sources = append(sources, Source{
					Client: c.ID, Scope: scope, Path: path,
					Documented: cfg.documented && !p.undocumented, Editable: p.format == nil && p.keyPath == nil,
					format: cmp.Or(p.format, cfg.format), keyPath: p.keyPath, projectsKey: cfg.projectsKey,
					sharedWith: cfg.sharedWith,
				})
			}
		}
	}
	return sources
}

// SourceAt returns the source for a file that a stack names for the client.
func (c *Client) SourceAt(scope stack.Scope, path string) Source {
	cfg := c.configFor(scope)
	return Source{
		Client: c.ID, Scope: scope, Path: path, Editable: true,
		format: cfg.format, projectsKey: cfg.projectsKey, sharedWith: cfg.sharedWith,
	}
}

// expandGlob returns the files that match a location's pattern, or the location's own path if none do.
func (m Machine) expandGlob(p location, scope stack.Scope, root string) []string {
	base, relative := root, p.path
	if scope != stack.ScopeProject {
		var baseName string
		baseName, relative, _ = strings.Cut(p.path, "/")
		base = m.base(baseName)
		if base == "" || p.systems != 0 && p.systems&m.system() == 0 {
			return nil
		}
	}
	var paths []string
	if strings.Contains(relative, "*") {
		// Glob fails only on a malformed pattern, and the patterns are constants.
		paths, _ = fs.Glob(os.DirFS(base), relative)
	}
	if len(paths) == 0 {
		paths = []string{relative}
	}
	for i, path := range paths {
		paths[i] = filepath.Join(base, filepath.FromSlash(path))
	}
	return paths
}
