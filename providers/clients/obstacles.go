package clients

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// ObstacleKind is the way in which a client comes not to run an entry.
type ObstacleKind int

// The kinds of obstacle.
const (
	// Shadowed is an entry of the same name that wins.
	Shadowed ObstacleKind = iota + 1
	// SwitchedOff is a setting that disables or forbids the server.
	SwitchedOff
	// Untrusted is a folder whose servers the client has not been told to trust.
	Untrusted
)

// Obstacle is why a client would not run an entry that its file has.
type Obstacle struct {
	Kind ObstacleKind
	// Path is the file that does it, and Setting the key in it, where one is to blame.
	Path, Setting string
}

// loading is how a client chooses which of the entries in its files to start.
type loading struct {
	// disabledKey and enabledKey say that the client obeys "disabled": true, or "enabled": false, in an entry.
	disabledKey, enabledKey bool
	// merges says that entries of one name are combined key by key. Otherwise one wins whole.
	merges bool
	// anyCase says that names are compared without regard to case.
	anyCase bool
	// userWinsBelowRoot says that in a subfolder of the project the user's entry wins.
	userWinsBelowRoot bool
	// system lists an administrator's files, whose entries win over all others.
	system []place
	// lists looks for the server in the client's other settings. It returns the zero value if they allow it.
	lists func(*Survey, Placed) Obstacle
}

// Placed is an entry that is, or is about to be, in a client's file.
type Placed struct {
	Client *Client
	Scope  stack.Scope
	Path   string
	Name   string
	Entry  Entry
}

// Obstacle returns what keeps the client from running the entry, or the zero value.
func (s *Survey) Obstacle(e Placed) Obstacle {
	found := s.amongNamesakes(e)
	if lists := e.Client.loading.lists; found.Kind == 0 && lists != nil {
		found = lists(s, e)
	}
	if found.Kind == 0 && e.Scope == stack.ScopeProject && s.distrusts(e.Client) {
		found = Obstacle{Kind: Untrusted, Path: e.Client.trustFile(s.machine, s.root)}
	}
	return found
}

func (s *Survey) distrusts(c *Client) bool {
	distrusts, known := s.distrust[c]
	if !known {
		distrusts = !c.trust.asks && c.Installed(s.machine) && c.Distrusts(s.machine, s.root)
		s.distrust[c] = distrusts
	}
	return distrusts
}

// namesake is the entry of some name in one file; node is nil if the file has none.
type namesake struct {
	path   string
	format *Format
	node   *tree.Node
	// own marks the place of the entry that is asked about.
	own bool
}

// amongNamesakes goes through the entries of one name, from the one that wins.
func (s *Survey) amongNamesakes(e Placed) Obstacle {
	rules := e.Client.loading
	// settled says that the entry which counts has been passed, and switched that it said whether it is on.
	var settled, switched bool
	for _, other := range s.namesakes(e) {
		entry := other.format.read(other.node)
		differs := !other.own && entry.Command+entry.URL != "" && !startsTheSame(entry, e.Entry)
		off, key := rules.switchIn(other.node)
		switch {
		case differs && (!settled || rules.userWinsBelowRoot):
			return Obstacle{Kind: Shadowed, Path: other.path}
		case differs && rules.merges && (entry.URL == "") != (e.Entry.URL == ""):
			return Obstacle{Kind: Shadowed, Path: other.path} // Merged, the two have both a command and a URL.
		case off && !switched && (!settled || rules.merges):
			return Obstacle{Kind: SwitchedOff, Path: other.path, Setting: key}
		}
		settled, switched = settled || other.own || entry.Command+entry.URL != "", switched || key != ""
	}
	return Obstacle{}
}

// switchIn returns the key with which an entry says whether it is on, if it has one.
func (l loading) switchIn(entry *tree.Node) (off bool, key string) {
	switch {
	case l.disabledKey && strings.EqualFold(textOf(entry, "disabled"), "true"):
		return true, "disabled"
	case l.enabledKey && get(entry, "enabled") != nil:
		return strings.EqualFold(textOf(entry, "enabled"), "false"), "enabled"
	}
	return false, ""
}

// startsTheSame takes a program by its name, since mcpm's entries differ in that between the scopes.
func startsTheSame(a, b Entry) bool {
	name := func(command string) string {
		return strings.TrimSuffix(path.Base(strings.ReplaceAll(command, `\`, "/")), ".exe")
	}
	return a.URL == b.URL && name(a.Command) == name(b.Command) && slices.Equal(a.Args, b.Args)
}

// namesakes is in the client's order of precedence. For a file at a path of the user's choice, that is not known.
func (s *Survey) namesakes(e Placed) []namesake {
	c := e.Client
	var all []namesake
	add := func(path string, format *Format) {
		if path != "" {
			all = append(all, namesake{path, format, s.entryIn(path, format, e), s.resolve(path) == e.Path})
		}
	}
	for _, p := range c.loading.system {
		add(s.machine.resolve(p), c.user.format)
	}
	userFile := s.locate(c, stack.ScopeUser)
	for _, project := range s.projectsIn(userFile, c.user.perProject) {
		node := get(get(project, c.user.format.rootKey()), e.Name)
		all = append(all, namesake{path: userFile, format: c.user.format, node: node})
	}
	if c.HasProjectScope() {
		for _, p := range c.project.ranked {
			add(filepath.Join(s.root, filepath.FromSlash(p.path)), cmp.Or(p.format, c.project.format))
		}
		add(s.locate(c, stack.ScopeProject), c.project.format)
	}
	for _, p := range c.user.ranked {
		add(s.machine.resolve(p), c.user.format)
	}
	add(userFile, c.user.format)
	if !slices.ContainsFunc(all, func(one namesake) bool { return one.own }) {
		all = nil
		add(e.Path, c.Format(e.Scope))
	}
	return all
}

func (s *Survey) entryIn(path string, format *Format, e Placed) *tree.Node {
	document := s.document(surveyed{path: path, format: format})
	if document == nil {
		return nil
	}
	if node := document.find(e.Name).node; node != nil || !e.Client.loading.anyCase {
		return node
	}
	for name := range document.slots {
		if strings.EqualFold(name, e.Name) {
			return document.find(name).node
		}
	}
	return nil
}
