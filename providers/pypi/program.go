package pypi

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/wheelfile"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Program returns how to start the server. It picks the console script that requested.Bin names, or else the script
// named like the package, or else the package's only entry point or only script.
func (s *Source) Program(requested stack.Package, pin lock.Pin) (source.Program, error) {
	serverPackage, _, err := pinnedPackage(pin)
	if err != nil {
		return source.Program{}, err
	}
	bin, err := chooseBin(serverPackage.Name, pin.Bins, requested.Bin)
	if err != nil {
		return source.Program{}, err
	}
	return source.Program{
		Runtime:     pythonName(),
		RuntimeArgs: isolationFlags(),
		Entry:       launcherPath(bin),
		BinDir:      path.Dir(environmentPython()),
		Direct:      []string{"uvx", "--from", serverPackage.Requirement(pin.Version), bin},
	}, nil
}

// chooseBin picks a script by the rules of [Source.Program]. name is the package's name. paths maps each script's name
// to its entry point as "module/function", or to [wheelfile.FileScript] if the script is a plain file.
func chooseBin(name string, paths map[string]string, requestedBin string) (string, error) {
	bins := sorted.Keys(paths)
	entryPoints := slices.DeleteFunc(slices.Clone(bins), func(bin string) bool {
		return paths[bin] == wheelfile.FileScript
	})
	namedLikePackage := slices.IndexFunc(bins, func(bin string) bool { return pkgname.Normalize(bin) == name })
	choices := strings.Join(bins, ", ")
	switch {
	case len(bins) == 0:
		return "", noScriptError(name)
	case slices.Contains(bins, requestedBin):
		return requestedBin, nil
	case requestedBin != "":
		return "", remedy.With(fmt.Errorf("%s has no program %q", name, requestedBin),
			"Set the server's bin to one of: %s", choices)
	case namedLikePackage < 0 && len(entryPoints) == 1:
		return entryPoints[0], nil
	case len(bins) > 1 && namedLikePackage < 0:
		return "", remedy.With(fmt.Errorf("%s has several programs", name), "Set the server's bin to one of: %s", choices)
	}
	return bins[max(namedLikePackage, 0)], nil
}

func noScriptError(name string) error {
	return remedy.With(fmt.Errorf("%s has no console script to run", name),
		"Check that this is the server's package and not a library")
}
