package confine

import (
	"slices"

	"mcpm/guard/confine/jail"
)

// rulesInNamespaces repeats the mounts for Landlock. It adds what they cannot do: it withholds what the arbiter
// decides on, and keeps a hidden file from being read that is made or replaced after the start.
func (p *policy) rulesInNamespaces() []jail.Rule {
	rules := []jail.Rule{{Path: "/", Access: jail.List}}
	for _, mount := range p.view.mounts {
		// A rule for the private /tmp holds for all that is mounted below it.
		switch {
		case mount.Kind == jail.Scratch && p.guardsReads(mount.Path):
		case mount.Kind == jail.Scratch && p.guardsWrites(mount.Path), mount.Kind == jail.Text:
			rules = append(rules, jail.Rule{Path: mount.Path, Access: jail.Read})
		case mount.Kind == jail.Scratch:
			rules = append(rules, jail.Rule{Path: mount.Path, Access: jail.Write})
		default:
			rules = append(rules, p.rulesOf(mount, p.view.hidden)...)
		}
	}
	return rules
}

// rulesWithoutNamespaces withholds what namespaces would cover.
func (p *policy) rulesWithoutNamespaces() (rules []jail.Rule) {
	withheld := slices.Clone(p.view.hidden)
	for _, mount := range p.view.mounts {
		if mount.Kind == jail.Empty || mount.Kind == jail.Scratch {
			withheld = append(withheld, mount.Path)
		}
	}
	for _, mount := range p.view.mounts {
		rules = append(rules, p.rulesOf(mount, withheld)...)
	}
	for _, path := range []string{"/etc/passwd", "/etc/group", "/etc/nsswitch.conf"} {
		target, _ := p.view.trace(path)
		rules = append(rules, jail.Rule{Path: target, Access: jail.Read})
	}
	return rules
}

func (p *policy) rulesOf(mount jail.Mount, withheld []string) []jail.Rule {
	rule := jail.Rule{Path: mount.Path}
	switch {
	case mount.Kind == jail.Writable && !p.guardsWrites(mount.Path):
		rule.Access = jail.Write
	case mount.Kind == jail.Writable, mount.Kind == jail.ReadOnly, mount.Kind == jail.Proc:
		rule.Access = jail.Read
		for _, path := range withheld {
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

// questions says which calls the arbiter must answer for the program to have what the rules withhold of its grants.
// What they withhold of the system's folders is not worth a question at every open.
func (p *policy) questions() jail.Questions {
	questions := jail.NoFiles
	if p.sandbox.Level == Landlock {
		questions = jail.Modes
	}
	granted := slices.Concat(p.sandbox.Read, p.sandbox.Project)
	for _, mount := range p.view.mounts {
		switch {
		case p.isWritable(mount) && p.guardsReads(mount.Path):
			return jail.Reads
		case p.isWritable(mount) && p.guardsWrites(mount.Path):
			questions = jail.Writes
		}
	}
	if slices.ContainsFunc(granted, p.guardsReads) {
		return jail.Reads
	}
	return questions
}
