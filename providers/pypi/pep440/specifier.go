package pep440

import (
	"slices"
	"strings"
)

// Specifier is a set of conditions on a version, such as ">=1.2,<2". An empty specifier allows every version.
type Specifier []clause

type clause struct {
	operator string
	version  Version
	// wildcard is true if the version ended in ".*".
	wildcard bool
}

// ParseSpecifier parses a specifier. A bare version means exactly that version. The operator ===, which compares
// arbitrary strings, is not accepted.
func ParseSpecifier(text string) (Specifier, bool) {
	if text == "" {
		return nil, true
	}
	if '0' <= text[0] && text[0] <= '9' {
		text = "==" + text
	}
	var specifier Specifier
	for part := range strings.SplitSeq(text, ",") {
		c, ok := parseClause(strings.Trim(part, " "))
		if !ok {
			return nil, false
		}
		specifier = append(specifier, c)
	}
	return specifier, true
}

func parseClause(text string) (c clause, ok bool) {
	operand := strings.TrimLeft(text, "<>=!~")
	c.operator = text[:len(text)-len(operand)]
	operand, c.wildcard = strings.CutSuffix(strings.TrimLeft(operand, " "), ".*")
	c.version, ok = Parse(operand)
	if !ok {
		return c, false
	}
	// A public version has no local part, which is the text after a plus sign.
	public := len(c.version.local) == 0
	switch c.operator {
	case "==", "!=":
		return c, !c.wildcard || public && !c.version.IsPrerelease() && c.version.post == absent
	case "~=":
		return c, public && !c.wildcard && len(c.version.release) > 1
	case "<", "<=", ">", ">=":
		return c, public && !c.wildcard
	}
	return c, false
}

// String returns the specifier as it would follow a name in a requirement.
func (s Specifier) String() string {
	parts := make([]string, len(s))
	for i, c := range s {
		parts[i] = c.operator + c.version.String()
		if c.wildcard {
			parts[i] += ".*"
		}
	}
	return strings.Join(parts, ",")
}

// Allows reports whether v meets every condition. Whether a pre-release should be chosen is left to the caller.
func (s Specifier) Allows(v Version) bool {
	return !slices.ContainsFunc(s, func(c clause) bool { return !c.allows(v) })
}

// IsExact reports whether s names one version.
func (s Specifier) IsExact() bool {
	return slices.ContainsFunc(s, func(c clause) bool { return c.operator == "==" && !c.wildcard })
}

// NamesPrerelease reports whether s names a prerelease, other than to exclude it.
func (s Specifier) NamesPrerelease() bool {
	return slices.ContainsFunc(s, func(c clause) bool { return c.operator != "!=" && c.version.IsPrerelease() })
}

// Floor returns the lowest version that s allows, or lowest if that is higher. It ignores exclusions, and assumes that
// versions have three numbers, as the versions of Python do.
func (s Specifier) Floor(lowest Version) Version {
	for _, c := range s {
		bound := Release(c.version.segment(0), c.version.segment(1), c.version.segment(2))
		if c.operator == ">" {
			bound.release[2]++
		}
		if bound.release[2] == 0 {
			bound.release = bound.release[:2]
		}
		if c.operator[0] != '<' && c.operator != "!=" && bound.Compare(lowest) > 0 {
			lowest = bound
		}
	}
	return lowest
}

func (c clause) allows(v Version) bool {
	order := v.comparePublic(c.version)
	switch c.operator {
	case "==":
		return c.matches(v)
	case "!=":
		return !c.matches(v)
	case "~=":
		return order >= 0 && v.compareRelease(c.version, len(c.version.release)-1) == 0
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	case "<":
		return v.comparePublic(c.version.firstPrerelease()) < 0
	}
	// The remaining operator is ">", which PEP 440 says excludes the post-releases of the version that it names.
	return order > 0 && !v.isPostReleaseOf(c.version)
}

// matches reports whether v equals the clause's version, as "==" defines it. v's local part counts only if the clause
// has one.
func (c clause) matches(v Version) bool {
	switch {
	case c.wildcard:
		return v.compareRelease(c.version, len(c.version.release)) == 0
	case len(c.version.local) == 0:
		return v.comparePublic(c.version) == 0
	}
	return v.Equal(c.version)
}

// firstPrerelease returns the exclusive upper bound of "<v": <2 does not allow 2.0rc1, although <2.0rc2 does.
func (v Version) firstPrerelease() Version {
	if !v.IsPrerelease() {
		v.dev = 0
	}
	return v
}

func (v Version) isPostReleaseOf(base Version) bool {
	v.post, v.dev = absent, absent
	return v.comparePublic(base) == 0
}
