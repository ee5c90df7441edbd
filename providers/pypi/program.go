package pypi

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Program picks the console script that want names, else the only one, else
// the one named like the package.
func (s *Source) Program(want stack.Package, pin lock.Pin) (source.Program, error) {
	top, _, err := pinnedPackage(pin)
	if err != nil {
		return source.Program{}, err
	}
	bin, err := chooseBin(top.name, slices.Sorted(maps.Keys(pin.Bins)), want.Bin)
	if err != nil {
		return source.Program{}, err
	}
	return source.Program{
		Runtime:     pythonName(),
		RuntimeArgs: isolated(),
		Entry:       launcherPath(bin),
		BinDir:      path.Dir(environmentPython()),
		Direct:      []string{"uvx", "--from", top.requirement(pin.Version), bin},
	}, nil
}

func chooseBin(name string, bins []string, wanted string) (string, error) {
	namesake := slices.IndexFunc(bins, func(bin string) bool { return normalize(bin) == name })
	choices := strings.Join(bins, ", ")
	switch {
	case len(bins) == 0:
		return "", noScriptError(name)
	case slices.Contains(bins, wanted):
		return wanted, nil
	case wanted != "":
		return "", remedy.With(fmt.Errorf("%s has no program %q", name, wanted),
			"Set the server's bin to one of: %s", choices)
	case len(bins) > 1 && namesake < 0:
		return "", remedy.With(fmt.Errorf("%s has several programs", name), "Set the server's bin to one of: %s", choices)
	}
	return bins[max(namesake, 0)], nil
}

func noScriptError(name string) error {
	return remedy.With(fmt.Errorf("%s has no console script to run", name),
		"Check that this is the server's package and not a library")
}
