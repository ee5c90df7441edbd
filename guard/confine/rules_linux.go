package confine

import (
	"slices"

	"mcpm/guard/confine/jail"
)

// rulesInNamespaces returns Landlock rules that mirror the mounts. They add two things that mounts cannot do: they
// deny the access that the supervisor decides on, and they keep a hidden file unreadable if it is created or
// replaced after the start.
func (p *filePolicy) rulesInNamespaces() []jail.Rule {
	rules := []jail.Rule{{Path: "/", Access: jail.List}}
	for _, mount := range p.view.mounts {
		// A rule for the private /tmp also applies to everything mounted below it. So that folder gets no rule if a hidden
		// path is below it, and only a read rule if a protected path is. The supervisor supplies the rest.
		switch {
		case mount.Kind == jail.Scratch && p.containsHidden(mount.Path):
		case mount.Kind == jail.Scratch && p.restrictsWrites(mount.Path), mount.Kind == jail.Text:
			rules = append(rules, jail.Rule{Path: mount.Path, Access: jail.Read})
		case mount.Kind == jail.Scratch:
			rules = append(rules, jail.Rule{Path: mount.Path, Access: jail.WriteSockets})
		case mount.Kind == jail.Terminals:
			rules = append(rules, jail.Rule{Path: mount.Path, Access: jail.Overwrite})
		default:
			rules = append(rules, p.rulesOf(mount, p.view.hidden)...)
		}
	}
	return rules
}

// rulesWithoutNamespaces returns Landlock rules that also deny the paths which namespaces would mount over.
func (p *filePolicy) rulesWithoutNamespaces() (rules []jail.Rule) {
	denied := slices.Clone(p.view.hidden)
	// A listed name must get its made-up address from the sandbox's DNS server, and not a real one from this file.
	if hosts, _ := p.view.resolve("/etc/hosts"); len(p.sandbox.Network) > 0 {
		denied = append(denied, hosts)
	}
	for _, mount := range p.view.mounts {
		if mount.Kind == jail.Empty || mount.Kind == jail.Scratch {
			denied = append(denied, mount.Path)
		}
	}
	for _, mount := range p.view.mounts {
		rules = append(rules, p.rulesOf(mount, denied)...)
	}
	for _, path := range []string{"/etc/passwd", "/etc/group", "/etc/nsswitch.conf"} {
		target, _ := p.view.resolve(path)
		rules = append(rules, jail.Rule{Path: target, Access: jail.Read})
	}
	return rules
}

// rulesOf returns the Landlock rule for one mount, if it needs one. denied lists the paths to leave out of a read rule.
// A write grant that gets only a read rule is written through the supervisor.
func (p *filePolicy) rulesOf(mount jail.Mount, denied []string) []jail.Rule {
	rule := jail.Rule{Path: mount.Path}
	switch {
	case p.IsPrivate(mount.Path):
		rule.Access = jail.WriteSockets
	// Without namespaces the supervisor makes every change in a grant, so that nothing is moved to a private folder.
	case mount.Kind == jail.Writable && !p.restrictsWrites(mount.Path) && p.sandbox.Level == Namespaces:
		rule.Access = jail.Write
	case mount.Kind == jail.Writable, mount.Kind == jail.ReadOnly, mount.Kind == jail.Proc:
		rule.Access = jail.Read
		for _, path := range denied {
			if path != mount.Path && jail.Within(path, mount.Path) {
				rule.Except = append(rule.Except, path)
			}
		}
	case mount.Kind == jail.Device:
		rule.Access = jail.Overwrite
	default:
		return nil
	}
	return []jail.Rule{rule}
}

// hasExceptions reports whether a grant contains a protected or hidden path. The Landlock rules then deny more of the
// grant than they should, and the supervisor must make the rest usable. Such paths inside system folders are ignored,
// since nothing depends on a file that is created there later.
func (p *filePolicy) hasExceptions() bool {
	for _, mount := range p.view.mounts {
		if p.isWritable(mount) && p.restrictsWrites(mount.Path) {
			return true
		}
	}
	return p.hasReadExceptions()
}

// hasReadExceptions reports whether a grant or the project contains a hidden path.
func (p *filePolicy) hasReadExceptions() bool {
	for _, mount := range p.view.mounts {
		if p.isWritable(mount) && p.containsHidden(mount.Path) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Concat(p.sandbox.Read, p.sandbox.Project), p.containsHidden)
}
