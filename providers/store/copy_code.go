package store

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// This file distinguishes a server's data from files that Node or Python would load as code.

var (
	codeExtensions = []string{
		".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".node",
		".py", ".pyw", ".pyc", ".pyd", ".pth", "._pth", ".so", ".dylib", ".dll",
	}
	// codeFolders lists the folders that Python and the dynamic linker search for code.
	codeFolders = []string{"__pycache__", "glibc-hwcaps"}
	// settingsFiles lists the files that tell a runtime where to find code.
	settingsFiles = []string{"package.json", "index.json", "pyvenv.cfg"}
	// windowsPrograms lists the extensions of the programs that Windows finds on the PATH.
	windowsPrograms = []string{".exe", ".com", ".cmd", ".bat", ".ps1"}
)

// pathIndex looks up a manifest's paths.
type pathIndex struct {
	entries map[string]*entry
	// lowered holds every path in lowercase, because the file system may ignore case.
	lowered map[string]bool
	// hasCodeBelow holds the folders that contain code at any depth.
	hasCodeBelow map[string]bool
}

func newIndex(m *manifest) pathIndex {
	index := pathIndex{make(map[string]*entry, len(m.entries)), make(map[string]bool, len(m.entries)), map[string]bool{}}
	for i := range m.entries {
		e := &m.entries[i]
		index.entries[e.path], index.lowered[strings.ToLower(e.path)] = e, true
		if isCode(path.Base(e.path)) && !e.mode().IsDir() {
			for folder := path.Dir(e.path); !index.hasCodeBelow[folder]; folder = path.Dir(folder) {
				index.hasCodeBelow[folder] = true
			}
		}
	}
	return index
}

func isCode(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains(codeExtensions, path.Ext(name)) || strings.Contains(name, ".so.")
}

// wouldLoad reports whether a runtime would load code from a file or folder that a server added to an installed
// folder.
func (index pathIndex) wouldLoad(tree fs.FS, name string, added fs.DirEntry) bool {
	folder, base := path.Dir(name), strings.ToLower(added.Name())
	// Each case covers one way in which the addition could run: in place of an installed module, as a program on the
	// PATH, as a package, or as a module beside installed code. A folder without any code is not searched for modules.
	switch {
	case !added.IsDir() && index.shadows(strings.ToLower(name)):
		return true
	case isOnPath(folder):
		return !added.IsDir() && (isProgram(added) || isCode(base) || base == "pyvenv.cfg")
	case !index.hasCodeBelow[folder]:
		return false
	case base == "node_modules":
		return isLink(added) || hasChild(tree, name, func(child string) bool { return !strings.HasPrefix(child, ".") })
	case isPackageFolder(folder) && !strings.HasPrefix(base, "."):
		return isPackage(tree, name, added)
	case added.IsDir():
		return slices.Contains(codeFolders, base) ||
			hasChild(tree, name, func(child string) bool { return strings.HasPrefix(child, "__init__.") })
	case isLink(added) && index.lowered[strings.ToLower(name)+".py"]:
		return true
	}
	return isCode(base) || base == "package.json" || base == "pyvenv.cfg"
}

func isLink(added fs.DirEntry) bool { return added.Type() == fs.ModeSymlink }

// isProgram reports whether a file could be run from the PATH. It reports true if the file cannot be examined.
func isProgram(added fs.DirEntry) bool {
	info, err := added.Info()
	return err != nil || info.Mode()&0o111 != 0 ||
		slices.Contains(windowsPrograms, strings.ToLower(path.Ext(added.Name())))
}

// isPackage reports whether a name that was added to a folder of packages would be loaded as a package.
func isPackage(tree fs.FS, name string, added fs.DirEntry) bool {
	// A package's own node_modules takes precedence over the node_modules above it, so any name there could shadow a
	// package.
	nested := strings.Count(path.Dir(name), "node_modules") > 1
	extension := strings.ToLower(path.Ext(name))
	return nested || isLink(added) || extension == ".dist-info" || extension == ".egg-info" ||
		!added.IsDir() && extension == "" || holdsCode(tree, name)
}

// shadows reports whether Node would prefer this file to an installed file when a module is required without its
// extension.
func (index pathIndex) shadows(name string) bool {
	if index.lowered[name+".js"] || index.lowered[name+".json"] || index.lowered[name+".node"] {
		return true
	}
	stem, isJSON := strings.CutSuffix(name, ".json")
	return isJSON && !index.lowered[stem+".js"] &&
		(index.lowered[stem+".node"] || index.lowered[stem+"/index.js"] || index.lowered[stem+"/index.json"] ||
			index.lowered[stem+"/package.json"])
}

// isOnPath reports whether a tree's folder is one that holds the programs on a server's PATH.
func isOnPath(folder string) bool {
	return path.Base(folder) == ".bin" || folder == "env/bin" || folder == "env/Scripts"
}

// isPackageFolder reports whether a runtime looks for packages in a folder.
func isPackageFolder(folder string) bool {
	if strings.HasPrefix(path.Base(folder), "@") {
		folder = path.Dir(folder)
	}
	return path.Base(folder) == "node_modules" || path.Base(folder) == "site-packages"
}

// hasChild reports whether a folder has a child that matches. It reports true for a folder that cannot be listed,
// because its files could still be opened.
func hasChild(tree fs.FS, folder string, matches func(name string) bool) bool {
	children, err := fs.ReadDir(tree, folder)
	return err != nil ||
		slices.ContainsFunc(children, func(child fs.DirEntry) bool { return matches(strings.ToLower(child.Name())) })
}

// holdsCode reports whether there is code, a symlink or a runtime's settings file at or below top. It also reports
// true if a folder cannot be listed.
func holdsCode(tree fs.FS, top string) (found bool) {
	_ = fs.WalkDir(tree, top, func(_ string, dirEntry fs.DirEntry, err error) error {
		found = err != nil || isLink(dirEntry) || isCode(dirEntry.Name()) ||
			slices.Contains(settingsFiles, strings.ToLower(dirEntry.Name()))
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
