package gate

import (
	"slices"
	"strings"
)

// scanFind scans what a find command does to the files that it matches. It returns patterns for those files, one
// per line.
func (s *scan) scanFind(args []string) string {
	for len(args) > 0 && isOneOf(args[0], "-H", "-L", "-P", "-E") {
		args = args[1:]
	}
	roots := args
	firstTest := slices.IndexFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!"
	})
	if firstTest >= 0 {
		roots = args[:firstTest]
	}
	tests := args[len(roots):]
	if len(roots) == 0 {
		roots = []string{"."}
	}
	// found holds a pattern for the matched files under each root.
	var found []string
	for _, name := range namePatterns(tests) {
		for _, root := range roots {
			if !s.spend(len(root) + len(name) + 1) {
				return unknownText
			}
			found = append(found, root+"/"+name)
		}
	}
	if slices.Contains(tests, "-delete") && !slices.Contains(tests, "-empty") {
		s.checkFileDelete(found)
	}
	for i := 0; i < len(tests); i++ {
		if isOneOf(tests[i], "-exec", "-execdir", "-ok", "-okdir") {
			start := i + 1
			for i < len(tests) && tests[i] != ";" && tests[i] != "+" {
				i++
			}
			s.scanCommand(s.replacePlaceholder(tests[start:i], "{}", found), "")
		}
	}
	return strings.Join(found, "\n")
}

// namePatterns returns the patterns of find's -name and -path tests. It returns "*" if one of the alternatives joined
// by -o has no such test, because that alternative could match any file.
func namePatterns(tests []string) (names []string) {
	branchStart := 0
	for i, test := range tests {
		negated := i > 0 && isOneOf(tests[i-1], "!", "-not")
		switch {
		case isOneOf(test, "-name", "-iname", "-path", "-ipath") && !negated && i+1 < len(tests):
			names = append(names, tests[i+1])
		case isOneOf(test, "-o", "-or") && len(names) == branchStart, test == "(" && negated:
			return []string{"*"}
		case isOneOf(test, "-o", "-or"):
			if tests[i-1] == "-prune" {
				names = names[:branchStart] // A branch that ends in -prune selects nothing.
			}
			branchStart = len(names)
		}
	}
	if len(names) == branchStart {
		return []string{"*"}
	}
	return names
}

// replacePlaceholder replaces each word that equals placeholder with the items.
func (s *scan) replacePlaceholder(words []string, placeholder string, items []string) (filled []string) {
	for _, word := range words {
		if word != placeholder {
			filled = append(filled, word)
		} else if s.spend(len(items)) {
			filled = append(filled, items...)
		}
	}
	return filled
}
