package confine

import (
	"slices"

	"mcpm/guard/confine/jail"
)

// rulesInNamespaces repeats the mounts for Landlock. It adds what they cannot
// do: it keeps a hidden file from being read that is made or replaced after the
// start, and a named pipe from being written in a read-only mount.
func (v *view) rulesInNamespaces() []jail.Rule {
	rules := []jail.Rule{{Path: "/", Access: jail.List}}
	for _, mount := range v.mounts {
		switch mount.Kind {
		case jail.Scratch:
			rules = append(rules, jail.Rule{Path: mount.Path, Access: jail.Write})
		case jail.Text:
			rules = append(rules, jail.Rule{Path: mount.Path, Access: jail.Read})
		default:
			// The rule for the private /tmp holds for all that is mounted below it.
			if v.temp() != sharedTemp || !jail.Within(mount.Path, sharedTemp) {
				rules = append(rules, rulesOf(mount, v.hidden)...)
			}
		}
	}
	return rules
}

// rulesWithoutNamespaces withholds what namespaces would cover.
func (v *view) rulesWithoutNamespaces() (rules []jail.Rule) {
	withheld := slices.Clone(v.hidden)
	for _, mount := range v.mounts {
		if mount.Kind == jail.Empty || mount.Kind == jail.Scratch {
			withheld = append(withheld, mount.Path)
		}
	}
	for _, mount := range v.mounts {
		rules = append(rules, rulesOf(mount, withheld)...)
	}
	for _, path := range []string{"/etc/passwd", "/etc/group", "/etc/nsswitch.conf"} {
		target, _ := v.trace(path)
		rules = append(rules, jail.Rule{Path: target, Access: jail.Read})
	}
	return rules
}

// rulesOf makes no exception to a write grant, for no file could then be made in the folders above it.
func rulesOf(mount jail.Mount, withheld []string) []jail.Rule {
	rule := jail.Rule{Path: mount.Path}
	switch mount.Kind {
	case jail.ReadOnly, jail.Proc:
		rule.Access = jail.Read
		for _, path := range withheld {
			if path != mount.Path && jail.Within(path, mount.Path) {
				rule.Except = append(rule.Except, path)
			}
		}
	case jail.Writable:
		rule.Access = jail.Write
	case jail.Device:
		rule.Access = jail.Overwrite
	default:
		return nil
	}
	return []jail.Rule{rule}
}
