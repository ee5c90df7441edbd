package guarding

import (
	"slices"
	"strings"
)

// AddExamples adds the examples in text to the rules. In text, a line "rule ID" is followed by lines "fires
// EXAMPLE", which the rule must match, and "spares EXAMPLE", which it must not. Each example is passed through
// expand.
func AddExamples(rules []Rule, text string, expand func(example string) string) []Rule {
	var current *Rule
	for line := range strings.Lines(text) {
		switch keyword, argument, _ := strings.Cut(strings.TrimSpace(line), " "); keyword {
		case "rule":
			current = &rules[slices.IndexFunc(rules, func(r Rule) bool { return r.ID == argument })]
		case "fires":
			current.Fires = append(current.Fires, expand(argument))
		case "spares":
			current.Spares = append(current.Spares, expand(argument))
		}
	}
	return rules
}
