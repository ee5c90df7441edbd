package launcher

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpm/spec/lazy"
	"mcpm/spec/sorted"
)

// runner is a program that fetches a package and runs it. words is its subcommand, such as "dlx", and kind is the
// kind of source that it fetches from.
type runner struct {
	program string
	words   []string
	kind    string
}

func (r runner) String() string { return strings.Join(append([]string{r.program}, r.words...), " ") }

var runners = [...]runner{
	{"npx", nil, "npm"},
	{"bunx", nil, "npm"},
	{"pnpx", nil, "npm"},
	{"npm", []string{"exec"}, "npm"},
	{"npm", []string{"x"}, "npm"},
	{"bun", []string{"x"}, "npm"},
	{"pnpm", []string{"dlx"}, "npm"},
	{"yarn", []string{"dlx"}, "npm"},
	{"uvx", nil, "pypi"},
	{"uv", []string{"tool", "run"}, "pypi"},
	{"pipx", []string{"run"}, "pypi"},
}

// harmlessOptions affect neither which code a runner starts nor how it starts that code.
var harmlessOptions = []string{
	"-y", "--yes", "-q", "--quiet", "-s", "--silent", "--loglevel", "--no-progress", "--no-audit", "--no-fund",
	"--refresh", "--no-cache", "--prefer-online", "--prefer-offline", "--isolated",
}

// interpreters are packages that run a script of the user's, so they are not the server.
var interpreters = []string{"tsx", "ts-node", "node", "bun", "deno", "sh", "bash", "python", "python3"}

var (
	// specPatterns matches a package's name and then its version, for each kind of source.
	specPatterns = sync.OnceValue(func() map[string]*regexp.Regexp {
		return map[string]*regexp.Regexp{
			"npm":  regexp.MustCompile(`^((?:@[\w.-]+/)?\w[\w.-]*)(?:@([\w.^~<>=*| +-]+))?$`),
			"pypi": regexp.MustCompile(`^(\w[\w.-]*(?:\[[\w,.-]+\])?)(?:(?:@|==)([\w.!+-]+)|([<>~!=][\w.<>~!=,* -]+))?$`),
		}
	})
	// runnerVariables matches the variables that configure a runner. They may select another registry, where the same
	// name can be somebody else's package.
	runnerVariables = lazy.Regexp(`(?i)^((p?npm|bun)_config|yarn|uv|pipx?)_`)
	// harmlessVariables matches those of them that change nothing about what is fetched.
	harmlessVariables = lazy.Regexp(`(?i)_(yes|loglevel|update_notifier|fund|audit|no_progress|http_timeout|link_mode)$`)
)

// readPackage parses the arguments that follow a runner's command.
func (l *Launch) readPackage(r runner, args []string) {
	for _, variable := range sorted.Keys(l.Env) {
		if runnerVariables().MatchString(variable) && !harmlessVariables().MatchString(variable) {
			l.WhyUnpinnable = variable + " tells " + r.String() +
				" what to fetch or where from, and a source has no setting for that"
			return
		}
	}
	packageSpec, args, sawDashes := l.readOptions(r, args)
	if l.WhyUnpinnable != "" || len(args) == 0 {
		return
	}
	pkg := Package{Args: args[1:], Env: l.Env}
	spec := args[0]
	if packageSpec != "" {
		spec, pkg.Bin = packageSpec, args[0]
	}
	// Unlike the other runners, npm keeps parsing its own options after the package name, until "--".
	if r.program == "npm" && !sawDashes {
		if index := slices.IndexFunc(pkg.Args, isOption); index >= 0 && pkg.Args[index] != "--" {
			l.WhyUnpinnable = "npm takes " + optionName(strings.Split(pkg.Args[index], "=")[0]) + " for an option of its own"
			return
		} else if index >= 0 {
			pkg.Args = slices.Concat(pkg.Args[:index], pkg.Args[index+1:])
		}
	}
	l.setPackage(r, spec, pkg)
}

func isOption(arg string) bool { return strings.HasPrefix(arg, "-") }

// readOptions returns the package that an option names, the words after the options, and whether "--" ended them.
func (l *Launch) readOptions(r runner, args []string) (packageSpec string, remainingArgs []string, sawDashes bool) {
	packageOptions := []string{"--package", "--from", "--spec"}
	if r.kind == "npm" {
		packageOptions = append(packageOptions, "-p")
	}
	for len(args) > 0 && isOption(args[0]) {
		var name, value string
		name, value, args = cutOption(args, append(packageOptions, "--loglevel")...)
		switch {
		case name == "--":
			return packageSpec, args, true
		case slices.Contains(harmlessOptions, name) && value != "false":
		case packageSpec == "" && slices.Contains(packageOptions, name):
			packageSpec = value
		default:
			l.WhyUnpinnable = "a source has no setting for " + r.String() + "'s " + optionName(name)
			return "", nil, false
		}
	}
	return packageSpec, args, false
}

func (l *Launch) setPackage(r runner, spec string, pkg Package) {
	match := specPatterns()[r.kind].FindStringSubmatch(spec)
	isFile := slices.ContainsFunc([]string{".tgz", ".tar.gz", ".whl", ".py"}, func(ending string) bool {
		return strings.HasSuffix(spec, ending)
	})
	if match == nil || isFile {
		l.WhyUnpinnable = "its package does not come from a registry"
		return
	}
	if slices.Contains(interpreters, match[1]) || slices.Contains(interpreters, pkg.Bin) {
		l.WhyUnpinnable = r.String() + " only starts a script"
		return
	}
	pkg.Source, pkg.Version = r.kind+":"+match[1], strings.Join(match[2:], "")
	if pkg.Version == "latest" {
		pkg.Version, pkg.Latest = "", true
	}
	l.Package = &pkg
	for _, variable := range sorted.Keys(l.Env) {
		if r.kind == "pypi" && strings.HasPrefix(variable, "PYTHON") && variable != "PYTHONUNBUFFERED" {
			l.WhyUnpinnable = "a pinned Python does not read " + variable
		}
	}
}
