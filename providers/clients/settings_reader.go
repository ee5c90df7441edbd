package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/configfile"
	"mcpm/providers/clients/tree"
	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

// SettingsReader answers questions about the clients' settings for one project. It reads each file only once.
type SettingsReader struct {
	machine Machine
	// root is the stack's folder, and mainCheckout is the root of its repository's main checkout.
	root, mainCheckout string
	// The maps from here on are caches, filled by the methods content, document, setting, projectsIn and distrusts.
	files      map[string]disk.Content
	documents  map[cacheKey]*Document
	settings   map[cacheKey]*tree.Node
	projects   map[cacheKey][]*tree.Node
	distrusted map[*Client]bool
	// located and resolved cache file system lookups, which would be repeated for each entry.
	located  map[*scopeConfig]string
	resolved map[string]string
}

// cacheKey identifies a file and the way it was parsed: in a format, or for the value of one top-level key.
type cacheKey struct {
	path   string
	format *Format
	key    string
}

// NewSettingsReader returns a reader for the project in root. mainCheckout is the root of the project's repository, or
// of the main checkout for a git worktree.
func NewSettingsReader(m Machine, root, mainCheckout string) *SettingsReader {
	return &SettingsReader{
		machine: m, root: root, mainCheckout: mainCheckout,
		files: map[string]disk.Content{}, documents: map[cacheKey]*Document{}, projects: map[cacheKey][]*tree.Node{},
		settings:   map[cacheKey]*tree.Node{},
		distrusted: map[*Client]bool{}, located: map[*scopeConfig]string{}, resolved: map[string]string{},
	}
}

// AddFile caches a file that the caller has already read and parsed.
func (s *SettingsReader) AddFile(file disk.Snapshot, document *Document) {
	s.files[file.Path] = file.Content
	s.documents[cacheKey{path: file.Path, format: document.Format()}] = document
}

// content returns a file's content, which is empty if the file cannot be read.
func (s *SettingsReader) content(path string) disk.Content {
	content, cached := s.files[path]
	if !cached {
		file, _ := disk.Read(path)
		content, s.files[path] = file.Content, file.Content
	}
	return content
}

func (s *SettingsReader) resolve(path string) string {
	resolved, cached := s.resolved[path]
	if !cached {
		resolved, _ = disk.Resolve(path) // A path that cannot be resolved cannot be read either, so the error adds nothing.
		s.resolved[path] = resolved
	}
	return resolved
}

func (s *SettingsReader) locate(c *Client, scope stack.Scope) string {
	path, cached := s.located[c.configFor(scope)]
	if !cached {
		path = c.Locate(s.machine, scope, s.root)
		s.located[c.configFor(scope)] = path
	}
	return path
}

// projectsIn returns this project's sections of a user file. They are the members of key whose name is the path of
// the stack's folder or of its main checkout.
func (s *SettingsReader) projectsIn(path, key string) []*tree.Node {
	if key == "" {
		return nil
	}
	id := cacheKey{path: path, key: key}
	projects, cached := s.projects[id]
	if !cached {
		// The file may list thousands of folders, so names are compared before the file system is asked.
		sameFolder := func(folder, projectDir string) bool {
			return strings.EqualFold(filepath.Base(folder), filepath.Base(projectDir)) && disk.SameFile(folder, projectDir)
		}
		projects = slices.DeleteFunc(slices.Clone(tree.ChildrenOf(s.setting(path, key))), func(project *tree.Node) bool {
			return !sameFolder(project.Key, s.mainCheckout) && !sameFolder(project.Key, s.root)
		})
		s.projects[id] = projects
	}
	return projects
}

// setting returns the value of a top-level key in a JSON or TOML file, or nil. If key is empty, it returns the whole
// file.
func (s *SettingsReader) setting(path, key string) *tree.Node {
	id := cacheKey{path: path, key: key}
	top, cached := s.settings[id]
	if !cached && s.content(path).Exists {
		top = configfile.ParseSettings(path, s.content(path).Data, key)
		s.settings[id] = top
	}
	if key == "" {
		return top
	}
	return tree.Value(top, key)
}

// document returns a parsed client file, or nil if the file is absent or invalid. A client loads no servers from
// such a file either.
func (s *SettingsReader) document(path string, format *Format) *Document {
	id := cacheKey{path: path, format: format}
	document, cached := s.documents[id]
	if !cached && s.content(path).Exists {
		document, _ = format.Parse(s.content(path).Data)
		s.documents[id] = document
	}
	return document
}
