package runner

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpm/plan/policy"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/variables"
	"mcpm/spec/sorted"
)

// checkNPXCache describes a difference between the copy of a package that npx has cached and a fresh install: a file
// that the server saved, or the result of an install script. It returns "" if there is none.
func (r Runner) checkNPXCache(name string) string {
	cache := cmp.Or(r.npmFolder("cache"), filepath.Join(r.Home, ".npm"))
	if local := variables.First(r.Environ, "LOCALAPPDATA"); local != "" && r.npmFolder("cache") == "" {
		cache = filepath.Join(local, "npm-cache")
	}
	for _, folder := range glob(cache, "_npx/*/node_modules/"+name) {
		modules := strings.TrimSuffix(folder, string(filepath.Separator)+filepath.FromSlash(name))
		if file := savedSinceInstall(folder, modules); file != "" {
			return r.describeSavedFile(file)
		}
		if scriptPackage := packageWithScript(modules); scriptPackage != "" {
			return scriptPackage + " has an install script, which mcpm runs only for the packages in a server's allow_scripts"
		}
	}
	return ""
}

func (r Runner) describeSavedFile(file string) string {
	return "it has saved " + r.ShortPath(file) + " beside its code, and a pinned copy would start without that"
}

func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // A package name contains no pattern syntax, so Glob cannot fail.
	for i, found := range paths {
		paths[i] = filepath.Join(dir, filepath.FromSlash(found))
	}
	return paths
}

// savedSinceInstall returns a file in a package's folder that was written after npm finished installing, or "".
func savedSinceInstall(folder, modules string) string {
	var installed time.Time
	if info, err := os.Stat(filepath.Join(modules, ".package-lock.json")); err == nil {
		installed = info.ModTime()
	}
	return firstFile(folder, func(file string, info fs.FileInfo) bool {
		// Copying a home folder loses the modification times, so the memory server's file is also recognised by name.
		isMemory := slices.Contains([]string{"memory.json", "memory.jsonl"}, filepath.Base(file))
		return isMemory || !installed.IsZero() && info.ModTime().After(installed)
	})
}

// firstFile returns the first file under folder that matches. It ignores empty files, logs and compiled Python,
// which hold no state worth keeping.
func firstFile(folder string, matches func(file string, info fs.FileInfo) bool) (found string) {
	_ = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || slices.Contains([]string{".log", ".pyc"}, filepath.Ext(file)) {
			return nil //nolint:nilerr // The server could not have written where the user cannot read.
		}
		if info, err := entry.Info(); err == nil && info.Size() > 0 && matches(file, info) {
			found = file
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// packageWithScript returns an installed package that needs its install script, or "". modules is a node_modules
// folder.
func packageWithScript(modules string) string {
	var lock struct {
		Packages map[string]struct{ HasInstallScript bool }
	}
	// A missing or damaged lock file lists no packages.
	_ = json.Unmarshal([]byte(readSettings(filepath.Join(modules, ".package-lock.json"))), &lock)
	for _, key := range sorted.Keys(lock.Packages) {
		steps := strings.Split(key, "node_modules/")
		name := steps[len(steps)-1]
		if installed := lock.Packages[key]; installed.HasInstallScript && !policy.WorksWithoutScript(name) {
			return name
		}
	}
	return ""
}

// checkUVCache describes a file that the server saved inside its package, in one of uv's cached environments. It
// returns "" if there is none.
func (r Runner) checkUVCache(name string) string {
	cache := variables.First(r.Environ, "UV_CACHE_DIR")
	if cache == "" {
		base := cmp.Or(variables.First(r.Environ, "XDG_CACHE_HOME"), filepath.Join(r.Home, ".cache"))
		cache = filepath.Join(base, "uv")
		if variables.First(r.Environ, "LOCALAPPDATA") != "" {
			cache = filepath.Join(variables.First(r.Environ, "LOCALAPPDATA"), "uv", "cache")
		}
	}
	record := "site-packages/" + strings.ReplaceAll(pkgname.Normalize(name), "-", "_") + "-*.dist-info/RECORD"
	for _, file := range slices.Concat(glob(cache, "archive-v*/*/lib/*/"+record),
		glob(cache, "archive-v*/*/Lib/"+record)) {
		if saved := fileOutsideRecord(file); saved != "" {
			return r.describeSavedFile(saved)
		}
	}
	return ""
}

// fileOutsideRecord returns a file in a package's folders that the wheel's RECORD file does not list, or "".
func fileOutsideRecord(record string) string {
	site := filepath.Dir(filepath.Dir(record))
	rows, _ := csv.NewReader(strings.NewReader(readSettings(record))).ReadAll() // A damaged RECORD lists no folders.
	listed, folders := map[string]bool{}, map[string]bool{}
	for _, row := range rows {
		listed[filepath.Join(site, filepath.FromSlash(row[0]))] = true
		// A folder without an __init__.py may be shared with other packages.
		if path.Base(row[0]) == "__init__.py" && filepath.IsLocal(row[0]) {
			folders[filepath.Join(site, filepath.FromSlash(path.Dir(row[0])))] = true
		}
	}
	for _, folder := range sorted.Keys(folders) {
		if saved := firstFile(folder, func(file string, _ fs.FileInfo) bool { return !listed[file] }); saved != "" {
			return saved
		}
	}
	return ""
}
