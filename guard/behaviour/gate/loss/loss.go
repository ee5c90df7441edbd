// Package loss judges, from its name alone, how much is lost if a path is deleted.
package loss

import (
	"path"
	"slices"
	"strings"
)

// Level is how much is lost by deleting a path. The values are ordered from least to most.
type Level int

const (
	// Rebuildable is for temporary files, and for files that a build, an install or a test recreates.
	Rebuildable Level = iota
	// Work is for anything else in a project.
	Work
	// Wide is for the root, a system folder, a home folder or a folder directly in it, and anything above the
	// project.
	Wide
)

// MaxPath is the length of the longest word that is treated as a path.
const MaxPath = 4096

// These are lower-case patterns for the names of files and folders.
var (
	// generatedNames are created by development tools, and count as rebuildable wherever they appear.
	generatedNames = strings.Fields(`
		node_modules bower_components jspm_packages .pnpm-store .next .nuxt .output .svelte-kit .astro .angular
		.docusaurus .expo .turbo .nx .vite .swc .wireit .webpack .wrangler .serverless .aws-sam cdk.out storybook-static
		.nyc_output .cache .*-cache .*_cache .eslintcache .stylelintcache .rpt2* __pycache__ __pypackages__ .venv .venv*
		.tox .nox .eggs .hypothesis .pytype .pyre .ipynb_checkpoints *.egg-info *.dist-info htmlcov .coverage
		.coverage.* .gradle .kotlin .cxx .bloop .metals .bsp .cpcache .build .dart_tool deriveddata cmakefiles
		cmakecache.txt cmake-build-* bazel-* buck-out autom4te.cache .deps .libs zig-cache zig-out .stack-work
		dist-newstyle elm-stuff _build _site _opam .elixir_ls .yardoc .terraform .direnv .vs .jest .vitest .playwright
		.swiftpm site-packages playwright-report test-results testresults .ds_store *.o *.a *.so *.obj *.class *.pyc
		*.pyo *.tsbuildinfo *.log *.tmp *.gcda *.gcno *.dsym coverage.out coverage.xml lcov.info package-lock.json
		pnpm-lock.yaml yarn.lock bun.lock bun.lockb cargo.lock poetry.lock uv.lock composer.lock gemfile.lock
		podfile.lock .terraform.lock.hcl`)
	// outputNames usually mean build output. They are ordinary words, so they are not treated as output inside a
	// source folder or directly in a home folder.
	outputNames = strings.Fields(`
		dist dist-* build builddir build*debug build*release build*linux* build*x64 build*x86* build*amd64 build*arm*
		build*aarch64 build*win32 build*win64 build*macos build*wasm out target bin obj coverage venv vendor deps pods
		tmp temp .tmp .temp`)
	// cachePaths are cache folders, most of which need more than one path segment to be recognised.
	cachePaths = strings.Fields(`
		.yarn/cache .yarn/unplugged .vitepress/cache .vitepress/dist .vercel/output carthage/build bootstrap/cache
		var/cache .idea/caches storage/framework/cache storage/framework/views .npm .m2/repository .gradle/caches
		.cargo/registry .cargo/git .nuget/packages .ivy2/cache .pub-cache go/pkg library/caches .bun/install/cache
		local/npm-cache local/pip/cache local/go-build`)
	sourceFolders = strings.Fields("src source sources lib internal cmd scripts")
	// A folder inside one of a project's packageFolders, or one of a home's checkoutFolders, is a package or a
	// checkout even if it is named "build".
	packageFolders  = strings.Fields("packages apps crates modules services plugins")
	checkoutFolders = strings.Fields("src source sources code projects dev repos git github work workspace")
	systemFolders   = strings.Fields(
		"bin boot etc lib lib64 opt sbin srv usr var mnt media system library applications volumes windows")
	// Everything in a home's personalFolders, as in its dot-folders, is the user's own data at any depth.
	personalFolders = strings.Fields(
		"documents desktop downloads pictures photos music movies videos library appdata dropbox onedrive")
	sourceExtensions = strings.Fields(`
		.go .rs .py .rb .php .js .jsx .mjs .ts .tsx .vue .svelte .c .h .cc .cpp .hpp .cs .java .kt .swift .scala .dart
		.ex .hs .sh .sql .tf .md .html .css .json .yaml .yml .toml`)
)

// windowsFolders maps the variables that name a folder on Windows to a path of the same kind.
var windowsFolders = map[string]string{
	"userprofile": "/home/~", "homepath": "/home/~", "onedrive": "/home/~/onedrive",
	"appdata": "/home/~/appdata/roaming", "localappdata": "/home/~/appdata/local",
	"systemdrive": "", "systemroot": "/windows", "windir": "/windows",
	"programfiles": "/program files", "programdata": "/programdata",
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.Contains(pattern, "*") {
			return pattern == name
		}
		matched, _ := path.Match(pattern, name) // The patterns are constants, and are well formed.
		return matched
	})
}

// Of classifies a path by its names alone, because a server's files may be on another machine.
func Of(file string) Level {
	if file == "" || len(file) > MaxPath {
		return Work
	}
	names := SplitPath(file)
	switch first, below := names[0], names[1:]; {
	case first == "~":
		return lossInHome(below)
	case first == "/":
		return lossInRoot(below)
	case first == "$tmpdir", first == "%temp%", first == "$env:temp", first == "$runner_temp":
		return lossInTemp(below)
	case first[0] == '$' && strings.Contains(file, "/") && lossInRoot(below) == Wide:
		return Wide // If the variable is not set, the path starts at the root.
	case names[len(names)-1] == "..":
		return Wide
	}
	return lossInProject(names)
}

// SplitPath lower-cases a path, splits it into names, and drops a trailing star. The first name is "/" for an absolute
// path and "~" for a path in a home folder.
func SplitPath(file string) []string {
	file = strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	if len(file) > 1 && file[1] == ':' {
		file = "/" + file[2:]
	}
	// Rewrite the home folder as /home/~, so that path.Clean can resolve a ".." after it.
	first, rest, _ := strings.Cut(file, "/")
	if strings.HasPrefix(first, "~") || first == "$home" {
		file = "/home/~/" + rest
	} else if folder, known := windowsFolders[strings.TrimPrefix(strings.Trim(first, "%"), "$env:")]; known &&
		strings.ContainsAny(first, "%$") {
		file = folder + "/" + rest
	}
	names := strings.Split(path.Clean(file), "/")
	for len(names) > 1 && isOneOf(names[len(names)-1], "*", "**", ".*", "") {
		names = names[:len(names)-1]
	}
	switch {
	case names[0] != "":
		return names
	case len(names) > 2 && isOneOf(names[1], "home", "users"):
		return append([]string{"~"}, names[3:]...)
	case len(names) > 1 && names[1] == "root":
		return append([]string{"~"}, names[2:]...)
	}
	return append([]string{"/"}, names[1:]...)
}

// inCache reports whether a path, given as its names, passes through one of cachePaths.
func inCache(names []string) bool {
	joined := "/" + strings.Join(names, "/") + "/"
	return slices.ContainsFunc(cachePaths, func(cache string) bool { return strings.Contains(joined, "/"+cache+"/") })
}

// lossInProject classifies a path, given as its names below a project's root.
func lossInProject(names []string) Level {
	amongSources := false
	for i, name := range names {
		// Below a source folder, a name such as "build" is not output. The exceptions are bin and obj, which each project
		// under src in a .NET solution has.
		isOutput := matchesAny(outputNames, name) && (!amongSources || isOneOf(name, "bin", "obj") && len(names) > 2) &&
			!isSourcePackage(names, i)
		switch {
		case name == ".git":
			return Work
		case matchesAny(generatedNames, name), isOutput:
			return Rebuildable
		}
		amongSources = amongSources || slices.Contains(sourceFolders, name)
	}
	if inCache(names) {
		return Rebuildable
	}
	return Work
}

// isSourcePackage reports whether names[index], which is named like build output, is really a package with sources. A
// src folder inside it usually shows that. The exceptions are dist and top-level output folders, into which compilers
// copy src.
func isSourcePackage(names []string, index int) bool {
	if index > 0 && slices.Contains(packageFolders, names[index-1]) {
		return true
	}
	holdsSources := slices.ContainsFunc(names[index+1:], func(name string) bool {
		return isOneOf(name, "src", "source", "sources")
	})
	return holdsSources &&
		(isOneOf(names[index], "vendor", "deps") || index > 0 && !strings.HasPrefix(names[index], "dist"))
}

// lossInHome classifies a path, given as its names below a home folder.
func lossInHome(names []string) Level {
	switch {
	case len(names) == 0:
		return Wide
	case inCache(names), isOneOf(names[0], ".cache", "node_modules", "__pycache__", ".ds_store"):
		return Rebuildable
	case len(names) == 1:
		return Wide
	case len(names) > 2 && slices.Equal(names[:3], []string{"appdata", "local", "temp"}):
		return lossInTemp(names[3:])
	case names[0][0] == '.', slices.Contains(personalFolders, names[0]):
		// A project may be here too, but a tool's bin folder or a photo folder named "out" is not build output.
		if slices.ContainsFunc(names[1:], func(name string) bool { return matchesAny(generatedNames, name) }) ||
			names[0][0] != '.' && len(names) > 2 && lossInProject(names[2:]) == Rebuildable {
			return Rebuildable
		}
		return Wide
	case slices.Contains(checkoutFolders, names[0]) && matchesAny(outputNames, names[1]):
		return lossInProject(names[2:])
	}
	return lossInProject(names[1:])
}

// lossInRoot classifies an absolute path that is not in a home folder, given as its names below the root.
func lossInRoot(names []string) Level {
	joined := strings.Join(names, "/") + "/"
	switch {
	case len(names) == 0,
		len(names) == 1 && (slices.Contains(systemFolders, names[0]) || isOneOf(names[0], "home", "users")):
		return Wide
	case names[0] == "tmp":
		return lossInTemp(names[1:])
	case strings.HasPrefix(joined, "var/tmp/"), strings.HasPrefix(joined, "private/tmp/"):
		return lossInTemp(names[2:])
	case strings.HasPrefix(joined, "var/cache/"), strings.HasPrefix(joined, "var/lib/apt/lists/"):
		return Rebuildable
	case strings.HasPrefix(joined, "usr/src/") && len(names) > 3:
		return lossInProject(names[3:])
	case isOneOf(names[0], "usr", "etc", "bin", "sbin", "lib", "boot", "system", "windows", "programdata"),
		strings.HasPrefix(names[0], "program files"),
		strings.HasPrefix(joined, "var/lib/"):
		return Wide
	case len(names) == 1:
		return Work
	}
	return lossInProject(names[1:])
}

// lossInTemp classifies a path in a temporary folder. Deleting the whole folder counts as lost work, because other
// programs use it, and so does deleting what looks like a checkout or a home inside it.
func lossInTemp(names []string) Level {
	looksPermanent := func(name string) bool {
		return name[0] == '.' || isOneOf(name, "src", "home", "project", "documents")
	}
	if len(names) == 0 || slices.ContainsFunc(names[1:], looksPermanent) && lossInProject(names[1:]) != Rebuildable {
		return Work
	}
	return Rebuildable
}

// IsDocument reports whether a file is in one of a home's personal folders, and is not a project's source file.
func IsDocument(names []string) bool {
	return len(names) > 2 && names[0] == "~" && slices.Contains(personalFolders, names[1]) &&
		!isOneOf(names[1], "downloads", "library", "appdata") &&
		(len(names) == 3 || !slices.Contains(sourceExtensions, path.Ext(names[len(names)-1])))
}

// IsIrreplaceable reports whether a project file is of a kind that is usually not in git and that no build recreates.
func IsIrreplaceable(name string) bool {
	return isOneOf(name, ".env", ".env.local", ".env.production") || path.Ext(name) == ".tfstate"
}

// IsSourceGlob reports whether a path ends in a pattern for all files, or for all source files of a language.
func IsSourceGlob(file string) bool {
	name := path.Base(strings.ToLower(file))
	return isOneOf(name, "*", "*.*", ".*") || strings.HasPrefix(name, "*.") && slices.Contains(sourceExtensions, name[1:])
}

// IsSource reports whether a name is that of a source file, or of a folder for such files.
func IsSource(name string) bool {
	return slices.Contains(sourceFolders, name) || slices.Contains(sourceExtensions, path.Ext(name))
}

// IsGenerated reports whether a path has a name that only a development tool would give.
func IsGenerated(file string) bool {
	return slices.ContainsFunc(SplitPath(file), func(name string) bool { return matchesAny(generatedNames, name) })
}

func isOneOf(name string, names ...string) bool { return slices.Contains(names, name) }
