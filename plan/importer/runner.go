package importer

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpm/plan/inventory/launcher"
	"mcpm/providers/disk"
	"mcpm/providers/variables"
	"mcpm/spec/stack"
)

// Runner is npx, uvx or a similar program, as a client entry would start it on this machine.
type runner struct {
	launcher.Launch
	im           *importer
	dir, command string
	environ      []string
}

func (t *translator) runner() runner {
	r := runner{
		Launch: t.launch, im: t.im, dir: t.resolve(cmp.Or(t.Cwd, stack.RefRoot.Text())), command: t.launch.Command,
	}
	r.environ = slices.Clone(t.im.Environ)
	for _, name := range slices.Sorted(maps.Keys(t.launch.Env)) {
		if value := t.launch.Env[name]; !references().MatchString(value) {
			r.environ = append(r.environ, name+"="+value)
		}
	}
	return r
}

// WhyNotPinned says why a pinned source would not start the same code as the runner, or returns "".
func (r runner) whyNotPinned() string {
	kind, name, _ := strings.Cut(r.Package.Source, ":")
	switch kind {
	case "npm":
		return cmp.Or(r.otherProgram(), r.otherRegistry(name), r.installedByNPM(name), r.cachedByNPX(name), r.lacks("npm"))
	case "pypi":
		name, _, _ = strings.Cut(name, "[")
		return cmp.Or(r.otherProgram(), r.otherIndex(), r.installedByUV(name), r.cachedByUV(name),
			r.lacks("uv"), r.lacks("python3", "python"))
	}
	// Each container engine has its own images, logins and networks, and mcpm prefers Docker.
	if engine := r.Program(); engine == "nerdctl" || engine == "podman" && r.onPath("docker") != "" {
		return "mcpm would start it with another engine than " + engine
	}
	return ""
}

func (r runner) onPath(name string) string {
	found, _ := variables.Program(r.im.Environ, name)
	return found
}

// checkHasTool reports a program that mcpm needs and that is missing, although the runner itself is installed. The
// names are alternatives.
func (r runner) lacks(names ...string) string {
	if r.onPath(r.Program()) == "" || slices.ContainsFunc(names, func(name string) bool { return r.onPath(name) != "" }) {
		return ""
	}
	return "mcpm would need " + names[0] + ", which is not on your PATH"
}

// checkProgram reports an entry that selects a runner other than the one on PATH, and so perhaps another version of
// Node or Python.
func (r runner) otherProgram() string {
	chosen := r.command
	if !strings.ContainsAny(chosen, `/\`) {
		chosen, _ = variables.Program(r.environ, chosen)
	}
	usual := r.onPath(r.Program())
	if chosen == usual || chosen == "" || filepath.IsAbs(chosen) && disk.SameFile(chosen, usual) {
		return ""
	}
	return "it chooses another " + r.Program() + " than the one on your PATH"
}

func readSettings(path string) string {
	data, _ := disk.ReadSettings(path) // The runner cannot use an unreadable file either.
	return string(data)
}

// settingsFiles returns the possible paths of a settings file: in the working folder and its parents, and in the
// home folder.
func (r runner) settingsFiles(name string) (project []string, own string) {
	home := r.im.ws.Machine.Home
	for dir := range disk.Upward(r.dir) {
		if dir != home {
			project = append(project, filepath.Join(dir, name))
		}
	}
	return project, filepath.Join(home, name)
}

// checkRegistry reports a settings file that selects the runner's registry and that mcpm does not read.
func (r runner) otherRegistry(name string) string {
	scope := regexp.QuoteMeta(path.Dir(name))
	setting := regexp.MustCompile(`(?m)^[\s\x{feff}]*"?(` + scope + `:)?registry"?\s*=`)
	files, _ := r.settingsFiles(".npmrc")
	if at := slices.IndexFunc(files, func(file string) bool { return setting.MatchString(readSettings(file)) }); at >= 0 {
		return r.im.path(files[at]) + " chooses its registry, and mcpm takes one only from your own npm settings"
	}
	ownFiles := map[string][]string{
		"bun": {"bunfig.toml", ".bunfig.toml"}, "yarn": {".yarnrc.yml"}, "pnpm": {"pnpm-workspace.yaml"},
	}
	for _, base := range ownFiles[strings.NewReplacer("bunx", "bun", "pnpx", "pnpm").Replace(r.Program())] {
		files, own := r.settingsFiles(base)
		for _, file := range append(files, own) {
			text := strings.ToLower(readSettings(file))
			if strings.Contains(text, "registr") || strings.Contains(text, "scopes") {
				return r.im.path(file) + " chooses its registry, and mcpm does not read that file"
			}
		}
	}
	return ""
}

var settingVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{([A-Za-z_]\w*)\??\}`) })

// SettingVariables lists the environment variables that npm's settings refer to, such as a registry token.
func (r runner) settingVariables() []string {
	if strings.HasPrefix(r.Fetcher, "uv") || strings.HasSuffix(r.Fetcher, " run") {
		return nil
	}
	var names []string
	files, own := r.settingsFiles(".npmrc")
	for _, file := range append(files, own) {
		for _, match := range settingVariable().FindAllStringSubmatch(readSettings(file), -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// checkNPMInstalls reports a locally or globally installed copy, which the runner would start instead of a
// download.
func (r runner) installedByNPM(name string) string {
	if r.Package.Latest || strings.HasSuffix(r.Fetcher, "dlx") || r.Program() == "pnpx" {
		return ""
	}
	// A name without a version or a bin can also match an installed executable.
	isBare := r.Package.Version == "" && r.Package.Bin == ""
	for dir := range disk.Upward(r.dir) {
		modules := filepath.Join(dir, "node_modules")
		if disk.Exists(filepath.Join(modules, name)) || isBare && disk.Exists(filepath.Join(modules, ".bin", name)) {
			return r.Fetcher + " starts the copy in " + r.im.path(modules)
		}
		if manifest := filepath.Join(dir, "package.json"); manifestHas(manifest, name) {
			return r.Fetcher + " starts the copy that " + r.im.path(manifest) + " names"
		}
	}
	prefix := r.globalPrefix()
	places := []string{filepath.Join(prefix, "lib", "node_modules", name), filepath.Join(prefix, "node_modules", name)}
	if isBare {
		places = append(places, filepath.Join(prefix, "bin", name))
	}
	if prefix != "" && slices.ContainsFunc(places, disk.Exists) {
		return r.Fetcher + " starts the copy that is installed in " + r.im.path(prefix)
	}
	return ""
}

// manifestHas reports whether a package.json provides an executable of that name, or depends on a package of that
// name.
func manifestHas(file, name string) bool {
	var manifest struct {
		Name                                                string
		Bin                                                 json.RawMessage
		Dependencies, DevDependencies, OptionalDependencies map[string]json.RawMessage
	}
	// Fields that were decoded before an error are still used.
	_ = json.Unmarshal([]byte(strings.TrimPrefix(readSettings(file), "\ufeff")), &manifest)
	var bins map[string]string
	onlyBin := json.Unmarshal(manifest.Bin, &bins) != nil && manifest.Bin != nil
	return bins[name] != "" || onlyBin && path.Base(manifest.Name) == name ||
		manifest.Dependencies[name] != nil || manifest.DevDependencies[name] != nil ||
		manifest.OptionalDependencies[name] != nil
}

// npmFolder returns the folder that an npm setting names in the environment or in the user's .npmrc, or "".
func (r runner) npmFolder(key string) string {
	home := r.im.ws.Machine.Home
	folder := variables.First(r.environ, "npm_config_"+key, "NPM_CONFIG_"+strings.ToUpper(key))
	setting := regexp.MustCompile(`(?m)^\s*` + key + `\s*=\s*"?([^"\r\n]*[^"\s])`)
	if match := setting.FindStringSubmatch(readSettings(filepath.Join(home, ".npmrc"))); folder == "" && match != nil {
		folder = match[1]
	}
	return strings.NewReplacer("~/", home+"/", "${HOME}", home).Replace(folder)
}

// globalPrefix returns the folder into which "npm install -g" installs.
func (r runner) globalPrefix() string {
	if prefix := r.npmFolder("prefix"); prefix != "" {
		return prefix
	}
	if data := variables.First(r.environ, "APPDATA"); data != "" {
		return filepath.Join(data, "npm")
	}
	node, err := filepath.EvalSymlinks(r.onPath("node"))
	if err != nil || !filepath.IsAbs(node) {
		return ""
	}
	// Homebrew keeps Node in its Cellar folder, and global packages next to that folder.
	prefix, _, _ := strings.Cut(filepath.Dir(filepath.Dir(node)), "/Cellar/")
	return prefix
}

// checkPipIndex reports a package index in pip's settings, which pipx obeys and mcpm does not.
func (r runner) otherIndex() string {
	if r.Program() != "pipx" {
		return ""
	}
	home := r.im.ws.Machine.Home
	files := []string{
		variables.First(r.environ, "PIP_CONFIG_FILE"), "/etc/pip.conf", filepath.Join(home, ".pip", "pip.conf"),
		filepath.Join(cmp.Or(variables.First(r.environ, "XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "pip",
			"pip.conf"),
		filepath.Join(home, "Library", "Application Support", "pip", "pip.conf"),
		filepath.Join(home, "AppData", "Roaming", "pip", "pip.ini"),
	}
	hasIndex := func(file string) bool {
		return strings.Contains(strings.ReplaceAll(readSettings(file), "_", "-"), "index-url")
	}
	if variables.First(r.environ, "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL") != "" || slices.ContainsFunc(files, hasIndex) {
		return "pip's settings choose its index, and mcpm reads those of uv"
	}
	return ""
}

// checkUVTools reports an installed tool, which uvx prefers to the index and whose origin is unknown.
func (r runner) installedByUV(name string) string {
	tools := variables.First(r.environ, "UV_TOOL_DIR")
	if tools == "" {
		usual := filepath.Join(r.im.ws.Machine.Home, ".local", "share")
		data := cmp.Or(variables.First(r.environ, "XDG_DATA_HOME", "APPDATA"), usual)
		tools = filepath.Join(data, "uv", "tools")
	}
	if r.Program() == "pipx" || r.Package.Latest || !disk.Exists(filepath.Join(tools, words(name, "-"))) {
		return ""
	}
	return r.Fetcher + " starts the copy that is installed in " + r.im.path(tools)
}
