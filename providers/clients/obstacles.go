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

// ObstacleKind is the reason why a client does not run an entry.
type ObstacleKind int

// These are the kinds of obstacle.
const (
	// Shadowed means that another entry with the same name takes precedence.
	Shadowed ObstacleKind = iota + 1
	// SwitchedOff means that a setting disables or forbids the server.
	SwitchedOff
	// Untrusted means that the user has not told the client to trust the project's folder.
	Untrusted
)

// Obstacle explains why a client would not run an entry that is in its file.
type Obstacle struct {
	Kind ObstacleKind
	// Path is the file that causes the obstacle. Setting is the responsible key in that file, if there is one.
	Path, Setting string
}

// loadRules describes how a client chooses which of the entries in its files to start.
type loadRules struct {
	// disabledKey is true if the client obeys "disabled": true in an entry, and enabledKey if it obeys "enabled": false.
	disabledKey, enabledKey bool
	// merges is true if entries with the same name are combined key by key. Otherwise one entry replaces the others.
	merges bool
	// ignoresCase is true if the client compares names without regard to case.
	ignoresCase bool
	// userWinsBelowRoot is true if the user's entry takes precedence when the client starts in a subfolder of the
	// project.
	userWinsBelowRoot bool
	// adminFiles lists the administrator's files, whose entries take precedence over all others.
	adminFiles []location
	// checkSettings looks for an obstacle in the client's other settings. It returns the zero value if they allow the
	// server.
	checkSettings func(*SettingsReader, PlacedEntry) Obstacle
}

// PlacedEntry is an entry that is, or is about to be, in a client's file.
type PlacedEntry struct {
	Client *Client
	Scope  stack.Scope
	Path   string
	Name   string
	Entry  Entry
}

// Obstacle returns the reason why the client would not run the entry, or the zero value if it would.
func (s *SettingsReader) Obstacle(e PlacedEntry) Obstacle {
	var found Obstacle
	checkSettings := e.Client.hooks.checkSettings
	if e.Name == AllowList {
		return Obstacle{}
	}
	if !IsHook(e.Name) {
		found, checkSettings = s.checkPrecedence(e), e.Client.loadRules.checkSettings
	}
	if found.Kind == 0 && checkSettings != nil {
		found = checkSettings(s, e)
	}
	if found.Kind == 0 && e.Scope == stack.ScopeProject && s.distrusts(e.Client) {
		found = Obstacle{Kind: Untrusted, Path: e.Client.trustFile(s.machine, s.root)}
	}
	return found
}

// distrusts reports whether the client would silently skip the project's servers because the folder is not trusted.
// The result is cached.
func (s *SettingsReader) distrusts(c *Client) bool {
	distrusts, cached := s.distrusted[c]
	if !cached {
		distrusts = !c.trust.alwaysAsks && c.Installed(s.machine) && c.Distrusts(s.machine, s.root, s.mainCheckout)
		s.distrusted[c] = distrusts
	}
	return distrusts
}

// sameNameEntry is the entry with a given name in one file. Its node is nil if the file has no such entry.
type sameNameEntry struct {
	path   string
	format *Format
	node   *tree.Node
	// isChecked is true for the entry that is being checked.
	isChecked bool
}

// checkPrecedence looks for an entry with the same name that overrides or disables e.
func (s *SettingsReader) checkPrecedence(e PlacedEntry) Obstacle {
	rules := e.Client.loadRules
	// sawWinner is true once the loop has passed the entry that the client uses. sawToggle is true once it has passed
	// an entry that enables or disables the server.
	var sawWinner, sawToggle bool
	for _, candidate := range s.entriesByPrecedence(e) {
		entry := candidate.format.Read(candidate.node)
		definesServer := entry.Command+entry.URL != ""
		differs := !candidate.isChecked && definesServer && !startsSameServer(entry, e.Entry)
		disabled, key := rules.toggleIn(candidate.node)
		switch {
		case differs && (!sawWinner || rules.userWinsBelowRoot):
			return Obstacle{Kind: Shadowed, Path: candidate.path}
		case differs && rules.merges && (entry.URL == "") != (e.Entry.URL == ""):
			return Obstacle{Kind: Shadowed, Path: candidate.path} // The merged entry would have both a command and a URL.
		case disabled && !sawToggle && (!sawWinner || rules.merges):
			return Obstacle{Kind: SwitchedOff, Path: candidate.path, Setting: key}
		}
		sawWinner = sawWinner || candidate.isChecked || definesServer
		sawToggle = sawToggle || key != ""
	}
	return Obstacle{}
}

// toggleIn reports whether an entry is disabled, and returns the key, if any, that enables or disables it.
func (l loadRules) toggleIn(entry *tree.Node) (disabled bool, key string) {
	switch {
	case l.disabledKey && strings.EqualFold(tree.TextOf(entry, "disabled"), "true"):
		return true, "disabled"
	case l.enabledKey && tree.Value(entry, "enabled") != nil:
		return strings.EqualFold(tree.TextOf(entry, "enabled"), "false"), "enabled"
	}
	return false, ""
}

// startsSameServer reports whether two entries start the same server. It compares programs by base name, because
// the path of mcpm differs between a user entry and a project entry.
func startsSameServer(a, b Entry) bool {
	name := func(command string) string {
		return strings.TrimSuffix(path.Base(strings.ReplaceAll(command, `\`, "/")), ".exe")
	}
	return a.URL == b.URL && name(a.Command) == name(b.Command) && slices.Equal(a.Args, b.Args)
}

// entriesByPrecedence returns the entries with e's name, highest precedence first. If e is in a file at a custom
// path, its precedence is unknown, and the result has only e.
func (s *SettingsReader) entriesByPrecedence(e PlacedEntry) []sameNameEntry {
	c := e.Client
	var entries []sameNameEntry
	add := func(path string, format *Format) {
		if path != "" {
			entries = append(entries, sameNameEntry{path, format, s.entryIn(path, format, e), s.resolve(path) == e.Path})
		}
	}
	for _, p := range c.loadRules.adminFiles {
		add(s.machine.resolve(p), c.user.format)
	}
	userFile := s.locate(c, stack.ScopeUser)
	for _, project := range s.projectsIn(userFile, c.user.projectsKey) {
		node := tree.Value(tree.Value(project, c.user.format.RootKey()), e.Name)
		entries = append(entries, sameNameEntry{path: userFile, format: c.user.format, node: node})
	}
	if c.HasProjectScope() {
		for _, p := range c.project.precedence {
			add(filepath.Join(s.root, filepath.FromSlash(p.path)), cmp.Or(p.format, c.project.format))
		}
		add(s.locate(c, stack.ScopeProject), c.project.format)
	}
	for _, p := range c.user.precedence {
		add(s.machine.resolve(p), c.user.format)
	}
	add(userFile, c.user.format)
	if !slices.ContainsFunc(entries, func(entry sameNameEntry) bool { return entry.isChecked }) {
		entries = nil
		add(e.Path, c.Format(e.Scope))
	}
	return entries
}

func (s *SettingsReader) entryIn(path string, format *Format, e PlacedEntry) *tree.Node {
	document := s.document(path, format)
	if document == nil {
		return nil
	}
	return document.EntryNode(e.Name, e.Client.loadRules.ignoresCase)
}
