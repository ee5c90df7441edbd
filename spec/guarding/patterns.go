package guarding

import (
	"slices"
	"strings"
)

// Patterns is a list of names in which * matches any text.
type Patterns []string

// Match reports whether any of the patterns fits the whole name.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool { return matchPattern(pattern, name) })
}

func matchPattern(pattern, name string) bool {
	head, afterStar, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return name == pattern
	}
	// The name must start with the text before the first star, contain each later part in order, and end with the last.
	name, ok := strings.CutPrefix(name, head)
	for ok {
		var part string
		part, afterStar, hasStar = strings.Cut(afterStar, "*")
		if !hasStar {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}
