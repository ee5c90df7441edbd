package gate

import (
	"slices"
	"strings"
)

// find reads what find does to what it finds, and returns patterns for that, one on a line.
func (s *scan) find(args []string) string {
	for len(args) > 0 && isOneOf(args[0], "-H", "-L", "-P", "-E") {
		args = args[1:]
	}
	roots := args
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if at >= 0 {
		roots = args[:at]
	}
	tests := args[len(roots):]
	if len(roots) == 0 {
		roots = []string{"."}
	}
	var found []string
	for _, name := range namesPicked(tests) {
		for _, root := range roots {
			if !s.afford(len(root) + len(name) + 1) {
				return unknown
			}
			found = append(found, root+"/"+name)
		}
	}
	if slices.Contains(tests, "-delete") && !slices.Contains(tests, "-empty") {
		s.removeFiles(found)
	}
	for i := 0; i < len(tests); i++ {
		if isOneOf(tests[i], "-exec", "-execdir", "-ok", "-okdir") {
			start := i + 1
			for i < len(tests) && tests[i] != ";" && tests[i] != "+" {
				i++
			}
			s.command(s.filledIn(tests[start:i], "{}", found), "")
		}
	}
	return strings.Join(found, "\n")
}

// namesPicked returns the names that tests can pick; a star if one of their branches picks by something else.
func namesPicked(tests []string) (names []string) {
	branch := 0
	for i, test := range tests {
		negated := i > 0 && isOneOf(tests[i-1], "!", "-not")
		switch {
		case isOneOf(test, "-name", "-iname", "-path", "-ipath") && !negated && i+1 < len(tests):
			names = append(names, tests[i+1])
		case isOneOf(test, "-o", "-or") && len(names) == branch, test == "(" && negated:
			return []string{"*"}
		case isOneOf(test, "-o", "-or"):
			if tests[i-1] == "-prune" {
				names = names[:branch] // That branch only keeps it out of a folder.
			}
			branch = len(names)
		}
	}
	if len(names) == branch {
		return []string{"*"}
	}
	return names
}

// filledIn puts the items in the place of each word that is the placeholder.
func (s *scan) filledIn(words []string, placeholder string, items []string) (filled []string) {
	for _, word := range words {
		if word != placeholder {
			filled = append(filled, word)
		} else if s.afford(len(items)) {
			filled = append(filled, items...)
		}
	}
	return filled
}
