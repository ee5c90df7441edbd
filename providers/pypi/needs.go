package pypi

import (
	"context"
	"slices"
	"strings"
)

// need is a project and one of its extras; the empty extra stands for the project itself.
type need struct{ name, extra string }

// unneeded returns the names in a tree that nothing leads to from its top, on any platform.
// It reads each release's own word, and stops as soon as every name is accounted for.
func (s *Source) unneeded(ctx context.Context, top topPackage, locked tree) (map[string]bool, error) {
	left, said := map[string]bool{}, map[wheel]metadata{}
	for _, m := range locked.members {
		left[m.name] = m.name != top.name
	}
	// Wheels of one release seldom differ in what they need, so the others are read only for want of a name.
	for _, thorough := range []bool{false, true} {
		queue := needsOf(top.name, top.extras)
		for at := 0; at < len(queue) && anyLeft(left); at++ {
			requirements, err := s.requirementsOf(ctx, locked, queue[at].name, thorough, said)
			if err != nil {
				return nil, err
			}
			for _, requirement := range requirements {
				for _, next := range parseNeeds(requirement, queue[at].extra) {
					if _, member := left[next.name]; member && !slices.Contains(queue, next) {
						queue, left[next.name] = append(queue, next), false
					}
				}
			}
		}
	}
	return left, nil
}

func anyLeft(left map[string]bool) bool {
	for _, is := range left {
		if is {
			return true
		}
	}
	return false
}

func (s *Source) requirementsOf(
	ctx context.Context, locked tree, name string, thorough bool, said map[wheel]metadata,
) (requirements []string, err error) {
	p, err := s.project(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, m := range locked.members {
		for _, f := range p.release(m.version).only(m.wheels) {
			if m.name != name || !thorough && f.wheel != m.specimen() {
				continue
			}
			if _, read := said[f.wheel]; !read {
				said[f.wheel], err = s.metadataOf(ctx, name, f)
				if err != nil {
					return nil, err
				}
			}
			requirements = append(requirements, said[f.wheel].field("Requires-Dist")...)
		}
	}
	return requirements, nil
}

// parseNeeds reads a requirement such as `a[b] >=1; extra == "c"`, as it holds for one extra of the project that
// has it.
func parseNeeds(requirement, extra string) []need {
	wanted, marker, _ := strings.Cut(requirement, ";")
	named := slices.ContainsFunc(strings.FieldsFunc(marker, func(r rune) bool { return r == '"' || r == '\'' }),
		func(text string) bool { return normalize(text) == extra })
	if strings.Contains(marker, "extra") && (extra == "" || !named) {
		return nil
	}
	rest := strings.TrimLeft(wanted, alphanumerics+separators)
	var extras []string
	if list, has := strings.CutPrefix(strings.TrimSpace(rest), "["); has {
		list, _, _ = strings.Cut(list, "]")
		extras = strings.Split(list, ",")
	}
	return needsOf(normalize(wanted[:len(wanted)-len(rest)]), extras)
}

func needsOf(name string, extras []string) []need {
	needs := []need{{name: name}}
	for _, extra := range extras {
		needs = append(needs, need{name, normalize(strings.TrimSpace(extra))})
	}
	return needs
}
