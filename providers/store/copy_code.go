package store

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// This file tells a server's data from what Node or Python would load beside the installed code, or in its place.

var (
	codeExtensions = []string{
		".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".node",
		".py", ".pyw", ".pyc", ".pyd", ".pth", "._pth", ".so", ".dylib", ".dll",
	}
	// codeFolders are looked into by Python and by the loader of shared libraries.
	codeFolders = []string{"__pycache__", "glibc-hwcaps"}
	// settingsFiles say where code is found.
	settingsFiles = []string{"package.json", "index.json", "pyvenv.cfg"}
	// windowsPrograms are what a name on the PATH can stand for there.
	windowsPrograms = []string{".exe", ".com", ".cmd", ".bat", ".ps1"}
)

// index answers questions about a manifest's paths.
type index struct {
	entries map[string]*entry
	// lowered has them all in lower case, since a disk may not tell the cases apart.
	lowered map[string]bool
	// aboveCode holds the folders with code at any depth.
	aboveCode map[string]bool
}

func newIndex(m *manifest) index {
	x := index{make(map[string]*entry, len(m.entries)), make(map[string]bool, len(m.entries)), map[string]bool{}}
	for i := range m.entries {
		e := &m.entries[i]
		x.entries[e.path], x.lowered[strings.ToLower(e.path)] = e, true
		if isCode(path.Base(e.path)) && !e.mode().IsDir() {
			for folder := path.Dir(e.path); !x.aboveCode[folder]; folder = path.Dir(folder) {
				x.aboveCode[folder] = true
			}
		}
	}
	return x
}

func isCode(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains(codeExtensions, path.Ext(name)) || strings.Contains(name, ".so.")
}

// wouldLoad judges a name that was added to an installed folder.
func (x index) wouldLoad(tree fs.FS, name string, added fs.DirEntry) bool {
	folder, base := path.Dir(name), strings.ToLower(added.Name())
	switch {
	case !added.IsDir() && x.shadows(strings.ToLower(name)):
		return true
	case isOnPath(folder):
		return !added.IsDir() && (isProgram(added) || isCode(base) || base == "pyvenv.cfg")
	case !x.aboveCode[folder]:
		return false
	case base == "node_modules":
		return isLink(added) || holds(tree, name, func(child string) bool { return !strings.HasPrefix(child, ".") })
	case isSearched(folder) && !strings.HasPrefix(base, "."):
		return isPackage(tree, name, added)
	case added.IsDir():
		return slices.Contains(codeFolders, base) ||
			holds(tree, name, func(child string) bool { return strings.HasPrefix(child, "__init__.") })
	case isLink(added) && x.lowered[strings.ToLower(name)+".py"]:
		return true
	}
	return isCode(base) || base == "package.json" || base == "pyvenv.cfg"
}

func isLink(added fs.DirEntry) bool { return added.Type() == fs.ModeSymlink }

func isProgram(added fs.DirEntry) bool {
	info, err := added.Info()
	return err != nil || info.Mode()&0o111 != 0 ||
		slices.Contains(windowsPrograms, strings.ToLower(path.Ext(added.Name())))
}

// isPackage judges a name in a folder that [isSearched].
func isPackage(tree fs.FS, name string, added fs.DirEntry) bool {
	// A package's own node_modules comes before the one above it, whatever the file is called.
	nested := strings.Count(path.Dir(name), "node_modules") > 1
	extension := strings.ToLower(path.Ext(name))
	return nested || isLink(added) || extension == ".dist-info" || extension == ".egg-info" ||
		!added.IsDir() && extension == "" || holdsCode(tree, name)
}

// shadows reports whether Node, asked for a name without its ending, would take this file before an installed one.
func (x index) shadows(name string) bool {
	if x.lowered[name+".js"] || x.lowered[name+".json"] || x.lowered[name+".node"] {
		return true
	}
	stem, isJSON := strings.CutSuffix(name, ".json")
	return isJSON && !x.lowered[stem+".js"] &&
		(x.lowered[stem+".node"] || x.lowered[stem+"/index.js"] || x.lowered[stem+"/index.json"] ||
			x.lowered[stem+"/package.json"])
}

func isOnPath(folder string) bool {
	return path.Base(folder) == ".bin" || folder == "env/bin" || folder == "env/Scripts"
}

// isSearched reports whether a runtime looks for packages in a folder.
func isSearched(folder string) bool {
	if strings.HasPrefix(path.Base(folder), "@") {
		folder = path.Dir(folder)
	}
	return path.Base(folder) == "node_modules" || path.Base(folder) == "site-packages"
}

// holds is true too for a folder that cannot be listed, whose files could still be opened.
func holds(tree fs.FS, folder string, matches func(name string) bool) bool {
	children, err := fs.ReadDir(tree, folder)
	return err != nil ||
		slices.ContainsFunc(children, func(child fs.DirEntry) bool { return matches(strings.ToLower(child.Name())) })
}

func holdsCode(tree fs.FS, top string) (found bool) {
	_ = fs.WalkDir(tree, top, func(_ string, one fs.DirEntry, err error) error {
		found = err != nil || isLink(one) || isCode(one.Name()) ||
			slices.Contains(settingsFiles, strings.ToLower(one.Name()))
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
