package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

// Survey reads the clients' settings for one project, each file once.
type Survey struct {
	machine Machine
	// root is the stack's folder, and top that of the repository around it.
	root, top string
	files     map[string]disk.Content
	documents map[surveyed]*Document
	projects  map[surveyed][]*tree.Node
	distrust  map[*Client]bool
	// located and resolved hold what the file system has said of paths, which is the same for each entry.
	located  map[*config]string
	resolved map[string]string
}

type surveyed struct {
	path   string
	format *Format
	key    string
}

// NewSurvey starts a survey for the project in root, whose repository starts at top.
func NewSurvey(m Machine, root, top string) *Survey {
	return &Survey{
		machine: m, root: root, top: top,
		files: map[string]disk.Content{}, documents: map[surveyed]*Document{}, projects: map[surveyed][]*tree.Node{},
		distrust: map[*Client]bool{}, located: map[*config]string{}, resolved: map[string]string{},
	}
}

// Know spares the survey a file that has been read and parsed already.
func (s *Survey) Know(file disk.Snapshot, document *Document) {
	s.files[file.Path] = file.Content
	s.documents[surveyed{path: file.Path, format: document.format}] = document
}

// content is empty for a file that cannot be read.
func (s *Survey) content(path string) disk.Content {
	content, known := s.files[path]
	if !known {
		file, _ := disk.Read(path)
		content, s.files[path] = file.Content, file.Content
	}
	return content
}

func (s *Survey) resolve(path string) string {
	resolved, known := s.resolved[path]
	if !known {
		resolved, _ = disk.Resolve(path) // One that cannot be followed cannot be read either.
		s.resolved[path] = resolved
	}
	return resolved
}

func (s *Survey) locate(c *Client, scope stack.Scope) string {
	path, known := s.located[c.config(scope)]
	if !known {
		path = c.Locate(s.machine, scope, s.root)
		s.located[c.config(scope)] = path
	}
	return path
}

// projectsIn returns what a user's file keeps under a key for this project's folder.
func (s *Survey) projectsIn(path, key string) []*tree.Node {
	if key == "" {
		return nil
	}
	what := surveyed{path: path, key: key}
	projects, known := s.projects[what]
	if !known {
		// The file may list thousands of folders, so only those of the right name are looked at.
		is := func(folder, ours string) bool {
			return strings.EqualFold(filepath.Base(folder), filepath.Base(ours)) && disk.SameFile(folder, ours)
		}
		projects = slices.DeleteFunc(slices.Clone(childrenOf(s.setting(path, key))), func(project *tree.Node) bool {
			return !is(project.Key, s.top) && !is(project.Key, s.root)
		})
		s.projects[what] = projects
	}
	return projects
}

// setting returns the value of a key at the top of a JSON or TOML file, or nil. With no key it returns all of the file.
func (s *Survey) setting(path, key string) *tree.Node {
	document := s.document(surveyed{path: path, key: key})
	switch {
	case document == nil:
		return nil
	case key == "":
		return document.file.Top()
	}
	return get(document.file.Top(), key)
}

// document is nil for a file that is absent or cannot be read, from which a client takes nothing either.
func (s *Survey) document(what surveyed) *Document {
	document, known := s.documents[what]
	if known {
		return document
	}
	if file := s.content(what.path); file.Exists {
		document = parseSurveyed(what, file.Data)
	}
	s.documents[what] = document
	return document
}

func parseSurveyed(what surveyed, data []byte) *Document {
	if what.format != nil {
		document, _ := what.format.Parse(data)
		return document
	}
	parse := parsers[syntaxJSON]
	if filepath.Ext(what.path) == ".toml" {
		parse = parsers[syntaxTOML]
	}
	file, err := parse(strings.TrimPrefix(string(data), byteOrderMark), what.key)
	if err != nil {
		return nil
	}
	return &Document{file: file}
}

func childrenOf(n *tree.Node) []*tree.Node { return cmp.Or(n, &tree.Node{}).Children }
