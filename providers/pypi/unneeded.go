package pypi

import (
	"context"
	"slices"
	"strings"

	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/wheelfile"
)

// dependency is a project and one of its extras. An empty extra stands for the project itself.
type dependency struct{ name, extra string }

// findUnneeded maps each package in a tree to true if the server's own package does not depend on it, directly or
// indirectly, on any platform. It reads each release's metadata, and stops as soon as every package has been
// reached.
func (s *Source) findUnneeded(
	ctx context.Context, serverPackage pkgname.ServerPackage, locked pkglock.Tree,
) (map[string]bool, error) {
	unreached, metadataCache := map[string]bool{}, map[pkglock.Wheel]wheelfile.Metadata{}
	for _, m := range locked.Members {
		unreached[m.Name] = m.Name != serverPackage.Name
	}
	// The wheels of one release seldom differ in their requirements. The first pass reads one wheel of each release,
	// and the second reads the others only if a package is still unreached.
	for _, allWheels := range []bool{false, true} {
		queue := withExtras(serverPackage.Name, serverPackage.Extras)
		for i := 0; i < len(queue) && anyUnreached(unreached); i++ {
			requirements, err := s.requirementsOf(ctx, locked, queue[i].name, allWheels, metadataCache)
			if err != nil {
				return nil, err
			}
			for _, requirement := range requirements {
				for _, next := range parseDependencies(requirement, queue[i].extra) {
					if _, inTree := unreached[next.name]; inTree && !slices.Contains(queue, next) {
						queue, unreached[next.name] = append(queue, next), false
					}
				}
			}
		}
	}
	return unreached, nil
}

func anyUnreached(unreached map[string]bool) bool {
	for _, isUnreached := range unreached {
		if isUnreached {
			return true
		}
	}
	return false
}

// requirementsOf returns the Requires-Dist lines of the named project's locked releases. It reads one representative
// wheel of each release, or every wheel if allWheels is true.
func (s *Source) requirementsOf(
	ctx context.Context, locked pkglock.Tree, name string, allWheels bool,
	metadataCache map[pkglock.Wheel]wheelfile.Metadata,
) (requirements []string, err error) {
	p, err := s.project(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, m := range locked.Members {
		for _, f := range p.release(m.Version).keepOnly(m.Wheels) {
			if m.Name != name || !allWheels && f.Wheel != m.RepresentativeWheel() {
				continue
			}
			if _, read := metadataCache[f.Wheel]; !read {
				metadataCache[f.Wheel], err = s.metadataOf(ctx, name, f)
				if err != nil {
					return nil, err
				}
			}
			requirements = append(requirements, metadataCache[f.Wheel].Field("Requires-Dist")...)
		}
	}
	return requirements, nil
}

// parseDependencies reads a requirement such as `a[b] >=1; extra == "c"`. It returns nothing if the requirement
// does not apply to the given extra.
func parseDependencies(requirement, extra string) []dependency {
	nameAndVersion, marker, _ := strings.Cut(requirement, ";")
	namesExtra := slices.ContainsFunc(strings.FieldsFunc(marker, func(r rune) bool { return r == '"' || r == '\'' }),
		func(text string) bool { return pkgname.Normalize(text) == extra })
	if strings.Contains(marker, "extra") && (extra == "" || !namesExtra) {
		return nil
	}
	afterName := strings.TrimLeft(nameAndVersion, pkgname.Alphanumerics+pkgname.Separators)
	var extras []string
	if list, hasExtras := strings.CutPrefix(strings.TrimSpace(afterName), "["); hasExtras {
		list, _, _ = strings.Cut(list, "]")
		extras = strings.Split(list, ",")
	}
	return withExtras(pkgname.Normalize(nameAndVersion[:len(nameAndVersion)-len(afterName)]), extras)
}

func withExtras(name string, extras []string) []dependency {
	dependencies := []dependency{{name: name}}
	for _, extra := range extras {
		dependencies = append(dependencies, dependency{name, pkgname.Normalize(strings.TrimSpace(extra))})
	}
	return dependencies
}
