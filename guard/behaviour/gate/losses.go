package gate

import (
	"path"
	"slices"
	"strings"
)

// loss is what deleting a path costs, from the least to the most.
type loss int

const (
	// rebuilt is what a build, an install or a test makes again, and what is temporary.
	rebuilt loss = iota
	// work is anything else in a project.
	work
	// wide is the root, a folder of the system's, a home or one of its folders, or what lies above the project.
	wide
)

// These are patterns for the names of files and folders, in lower case.
var (
	// generated names are a tool's own, wherever they stand.
	generated = strings.Fields(`node_modules bower_components jspm_packages .pnpm-store .next .nuxt .output .svelte-kit .astro .angular
		.docusaurus .expo .turbo .nx .vite .swc .wireit .webpack .wrangler .serverless .aws-sam cdk.out storybook-static .nyc_output
		.cache .*-cache .*_cache .eslintcache .stylelintcache .rpt2* __pycache__ __pypackages__ .venv .venv* .tox .nox .eggs .hypothesis .pytype .pyre
		.ipynb_checkpoints *.egg-info *.dist-info htmlcov .coverage .coverage.* .gradle .kotlin .cxx .bloop .metals .bsp .cpcache .build .dart_tool deriveddata
		cmakefiles cmakecache.txt cmake-build-* bazel-* buck-out autom4te.cache .deps .libs zig-cache zig-out .stack-work dist-newstyle elm-stuff
		_build _site _opam .elixir_ls .yardoc .terraform .direnv .vs .jest .vitest .playwright .swiftpm site-packages playwright-report test-results testresults .ds_store
		*.o *.a *.so *.obj *.class *.pyc *.pyo *.tsbuildinfo *.log *.tmp *.gcda *.gcno *.dsym coverage.out coverage.xml lcov.info
		package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb cargo.lock poetry.lock uv.lock composer.lock gemfile.lock podfile.lock
		.terraform.lock.hcl`)
	// outputs are plain words, which among sources or directly in a home name something else.
	outputs = strings.Fields(`dist dist-* build builddir build*debug build*release build*linux* build*x64 build*x86* build*amd64 build*arm* build*aarch64
		build*win32 build*win64 build*macos build*wasm
		out target bin obj coverage venv vendor deps pods tmp temp .tmp .temp`)
	// caches are folders of which the first name alone says too little.
	caches = strings.Fields(`.yarn/cache .yarn/unplugged .vitepress/cache .vitepress/dist .vercel/output carthage/build bootstrap/cache var/cache .idea/caches
		storage/framework/cache storage/framework/views
		.npm .m2/repository .gradle/caches .cargo/registry .cargo/git .nuget/packages .ivy2/cache .pub-cache go/pkg library/caches .bun/install/cache`)
	sourceFolders = strings.Fields("src source sources lib internal cmd scripts")
	// packageFolders of a project, and checkoutFolders of a home, hold what may have any name.
	packageFolders  = strings.Fields("packages apps crates modules services plugins")
	checkoutFolders = strings.Fields("src source sources code projects dev repos git github work workspace")
	systemFolders   = strings.Fields(
		"bin boot etc lib lib64 opt sbin srv usr var mnt media system library applications volumes windows")
	// personalFolders of a home hold what is the user's at any depth, as its hidden folders do.
	personalFolders = strings.Fields(
		"documents desktop downloads pictures photos music movies videos library appdata dropbox onedrive")
	sourceEndings = strings.Fields(`.go .rs .py .rb .php .js .jsx .mjs .ts .tsx .vue .svelte .c .h .cc .cpp .hpp .cs .java .kt .swift .scala
		.dart .ex .hs .sh .sql .tf .md .html .css .json .yaml .yml .toml`)
)

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.Contains(pattern, "*") {
			return pattern == name
		}
		matched, _ := path.Match(pattern, name) // The patterns are well formed.
		return matched
	})
}

// lossOf goes by names alone, since a server's files may be on another machine.
func lossOf(file string) loss {
	if file == "" || len(file) > maxPath {
		return work
	}
	names := namesOf(file)
	switch first, rest := names[0], names[1:]; {
	case first == "~":
		return lossInHome(rest)
	case first == "/":
		return lossInRoot(rest)
	case first == "$tmpdir", first == "%temp%", first == "$env:temp", first == "$runner_temp":
		return lossInTemp(rest)
	case first[0] == '$' && strings.Contains(file, "/") && lossInRoot(rest) == wide:
		return wide // That is where it leads if the variable is not set.
	case names[len(names)-1] == "..":
		return wide
	}
	return lossInProject(names)
}

// namesOf splits a path, and leaves out a final star. The first name is "/" for a root and "~" for a home.
func namesOf(file string) []string {
	file = strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	if len(file) > 1 && file[1] == ':' {
		file = "/" + file[2:]
	}
	// A home is given a parent, so that ".." leads somewhere.
	first, rest, _ := strings.Cut(file, "/")
	if strings.HasPrefix(first, "~") || isOneOf(first, "$home", "%userprofile%", "$env:userprofile") {
		file = "/home/~/" + rest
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

func inCache(names []string) bool {
	joined := "/" + strings.Join(names, "/") + "/"
	return slices.ContainsFunc(caches, func(cache string) bool { return strings.Contains(joined, "/"+cache+"/") })
}

func lossInProject(names []string) loss {
	amongSources := false
	for i, name := range names {
		// Each project of a .NET solution below src has these.
		isOutput := matchesAny(outputs, name) && (!amongSources || isOneOf(name, "bin", "obj") && len(names) > 2) &&
			!namesPackage(names, i)
		switch {
		case name == ".git":
			return work
		case matchesAny(generated, name), isOutput:
			return rebuilt
		}
		amongSources = amongSources || slices.Contains(sourceFolders, name)
	}
	if inCache(names) {
		return rebuilt
	}
	return work
}

// namesPackage reports whether names[at], which could be that of a build's output, is that of a package with sources.
// A compiler may copy src into dist, or into the output folder at the top of a project.
func namesPackage(names []string, at int) bool {
	if at > 0 && slices.Contains(packageFolders, names[at-1]) {
		return true
	}
	holdsSources := slices.ContainsFunc(names[at+1:], func(name string) bool {
		return isOneOf(name, "src", "source", "sources")
	})
	return holdsSources && (isOneOf(names[at], "vendor", "deps") || at > 0 && !strings.HasPrefix(names[at], "dist"))
}

func lossInHome(names []string) loss {
	switch {
	case len(names) == 0:
		return wide
	case inCache(names), isOneOf(names[0], ".cache", "node_modules", "__pycache__", ".ds_store"):
		return rebuilt
	case len(names) == 1:
		return wide
	case names[0][0] == '.', slices.Contains(personalFolders, names[0]):
		// A project may lie here too, but a tool's bin or a folder of photos named out is not its output.
		if slices.ContainsFunc(names[1:], func(name string) bool { return matchesAny(generated, name) }) ||
			names[0][0] != '.' && len(names) > 2 && lossInProject(names[2:]) == rebuilt {
			return rebuilt
		}
		return wide
	case slices.Contains(checkoutFolders, names[0]) && matchesAny(outputs, names[1]):
		return lossInProject(names[2:])
	}
	return lossInProject(names[1:])
}

func lossInRoot(names []string) loss {
	joined := strings.Join(names, "/") + "/"
	switch {
	case len(names) == 0,
		len(names) == 1 && (slices.Contains(systemFolders, names[0]) || isOneOf(names[0], "home", "users")):
		return wide
	case names[0] == "tmp":
		return lossInTemp(names[1:])
	case strings.HasPrefix(joined, "var/tmp/"), strings.HasPrefix(joined, "private/tmp/"):
		return lossInTemp(names[2:])
	case strings.HasPrefix(joined, "var/cache/"), strings.HasPrefix(joined, "var/lib/apt/lists/"):
		return rebuilt
	case strings.HasPrefix(joined, "usr/src/") && len(names) > 3:
		return lossInProject(names[3:])
	case isOneOf(names[0], "usr", "etc", "bin", "sbin", "lib", "boot", "system", "windows"),
		strings.HasPrefix(joined, "var/lib/"):
		return wide
	case len(names) == 1:
		return work
	}
	return lossInProject(names[1:])
}

// lossInTemp allows for a checkout or a home in a temporary folder. All of that folder is other programs' too.
func lossInTemp(names []string) loss {
	isKept := func(name string) bool { return name[0] == '.' || isOneOf(name, "src", "home", "project", "documents") }
	if len(names) == 0 || slices.ContainsFunc(names[1:], isKept) && lossInProject(names[1:]) != rebuilt {
		return work
	}
	return rebuilt
}

// isDocument reports whether a file lies in a home's own folders, and is not a source of a project there.
func isDocument(names []string) bool {
	return len(names) > 2 && names[0] == "~" && slices.Contains(personalFolders, names[1]) &&
		!isOneOf(names[1], "downloads", "library", "appdata") &&
		(len(names) == 3 || !slices.Contains(sourceEndings, path.Ext(names[len(names)-1])))
}

// isOnlyCopy reports whether a file of a project is of a kind that git does not have and no build makes.
func isOnlyCopy(name string) bool {
	return isOneOf(name, ".env", ".env.local", ".env.production") || path.Ext(name) == ".tfstate"
}

// isSources reports whether a name is a pattern for all files, or for all sources of a language.
func isSources(file string) bool {
	name := path.Base(strings.ToLower(file))
	return isOneOf(name, "*", "*.*", ".*") || strings.HasPrefix(name, "*.") && slices.Contains(sourceEndings, name[1:])
}
