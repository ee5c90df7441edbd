package npm

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Program returns how to start the server. It picks the program that requested.Bin names, or else the program named
// like the package, or else, if all the package's bin entries point to one file, that file. npx does the same.
func (s *Source) Program(requested stack.Package, pin lock.Pin) (source.Program, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return source.Program{}, err
	}
	bin, err := chooseBin(name, pin.Bins, requested.Bin)
	if err != nil {
		return source.Program{}, err
	}
	spec := name + "@" + pin.Version
	npxCommand := []string{"npx", "-y", spec}
	if bin != defaultBin(name, pin.Bins) {
		npxCommand = []string{"npx", "-y", "--package", spec, bin}
	}
	return source.Program{
		Runtime: "node",
		Entry:   path.Join(pkglock.ChildKey(pkglock.RootKey, name), pin.Bins[bin]),
		BinDir:  pkglock.BinDir(pkglock.RootKey),
		Direct:  npxCommand,
	}, nil
}

func chooseBin(name string, bins map[string]string, wanted string) (string, error) {
	if len(bins) == 0 {
		return "", noBinError(name)
	}
	chosen := wanted
	if chosen == "" {
		chosen = defaultBin(name, bins)
	}
	if _, ok := bins[chosen]; ok {
		return chosen, nil
	}
	choices := strings.Join(sorted.Keys(bins), ", ")
	if wanted == "" {
		return "", fmt.Errorf("%s has several programs; set the server's bin to one of: %s", name, choices)
	}
	return "", fmt.Errorf("%s has no program %q; set the server's bin to one of: %s", name, wanted, choices)
}

// defaultBin returns the program to run when the stack names none, or "" if there is no obvious choice.
func defaultBin(name string, bins map[string]string) string {
	if _, named := bins[path.Base(name)]; named {
		return path.Base(name)
	}
	if files := slices.Compact(slices.Collect(maps.Values(bins))); len(files) == 1 {
		return sorted.Keys(bins)[0]
	}
	return ""
}

func noBinError(name string) error {
	return fmt.Errorf("%s has no program to run (its package.json has no \"bin\"); check that this is the server's "+
		"package and not a library", name)
}
