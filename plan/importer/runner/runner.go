// Package runner finds out whether a package runner, such as npx or uvx, starts the same code on this machine as a
// pinned source would. A runner prefers installed copies to the registry, obeys the project's settings, and keeps
// its cache between runs.
//
// Each check method returns a reason for the user, or "" if it finds no difference. The package only reads files.
package runner

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpm/plan/inventory/launcher"
	"mcpm/providers/disk"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/variables"
	"mcpm/spec/lazy"
)

// Runner is npx, uvx or a similar program, as a client entry would start it on this machine.
type Runner struct {
	launcher.Launch
	// Dir is the runner's working folder, and Environ is its environment, including the entry's variables.
	Dir     string
	Environ []string
	// Home and UserEnviron are the user's home folder and environment, with which mcpm itself runs.
	Home        string
	UserEnviron []string
	// ShortPath shortens a path for a message.
	ShortPath func(string) string
}

// WhyNotPinned says why a pinned source would not start the same code as the runner, or returns "".
func (r Runner) WhyNotPinned() string {
	kind, name, _ := strings.Cut(r.Package.Source, ":")
	switch kind {
	case "npm":
		return cmp.Or(r.checkProgram(), r.checkRegistry(name), r.checkNPMInstalls(name), r.checkNPXCache(name),
			r.checkHasTool("npm"))
	case "pypi":
		name, _, _ = strings.Cut(name, "[")
		return cmp.Or(r.checkProgram(), r.checkPipIndex(), r.checkUVTools(name), r.checkUVCache(name),
			r.checkHasTool("uv"), r.checkHasTool("python3", "python"))
	}
	// Each container engine has its own images, logins and networks, and mcpm prefers Docker.
	if engine := r.Program(); engine == "nerdctl" || engine == "podman" && r.onPath("docker") != "" {
		return "mcpm would start it with another engine than " + engine
	}
	return ""
}

// onPath returns the path of a program on the user's own PATH, or "".
func (r Runner) onPath(name string) string {
	found, _ := variables.Program(r.UserEnviron, name)
	return found
}

// checkHasTool reports that the runner is installed, but none of the named programs is. mcpm needs one of them.
func (r Runner) checkHasTool(names ...string) string {
	if r.onPath(r.Program()) == "" || slices.ContainsFunc(names, func(name string) bool { return r.onPath(name) != "" }) {
		return ""
	}
	return "mcpm would need " + names[0] + ", which is not on your PATH"
}

// checkProgram reports an entry that selects a runner other than the one on PATH, and so perhaps another version of
// Node or Python.
func (r Runner) checkProgram() string {
	chosen := r.Command
	if !strings.ContainsAny(chosen, `/\`) {
		chosen, _ = variables.Program(r.Environ, chosen)
	}
	onUserPath := r.onPath(r.Program())
	if chosen == onUserPath || chosen == "" || filepath.IsAbs(chosen) && disk.SameFile(chosen, onUserPath) {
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
func (r Runner) settingsFiles(name string) (project []string, userFile string) {
	for dir := range disk.SelfAndParents(r.Dir) {
		if dir != r.Home {
			project = append(project, filepath.Join(dir, name))
		}
	}
	return project, filepath.Join(r.Home, name)
}

// checkRegistry reports a settings file that selects the runner's registry and that mcpm does not read. name is the
// package's name.
func (r Runner) checkRegistry(name string) string {
	scope := regexp.QuoteMeta(path.Dir(name))
	setting := regexp.MustCompile(`(?m)^[\s\x{feff}]*"?(` + scope + `:)?registry"?\s*=`)
	files, _ := r.settingsFiles(".npmrc")
	index := slices.IndexFunc(files, func(file string) bool { return setting.MatchString(readSettings(file)) })
	if index >= 0 {
		return r.ShortPath(files[index]) +
			" chooses its registry, and mcpm reads the registry only from your own npm settings"
	}
	filesByRunner := map[string][]string{
		"bun": {"bunfig.toml", ".bunfig.toml"}, "yarn": {".yarnrc.yml"}, "pnpm": {"pnpm-workspace.yaml"},
	}
	for _, base := range filesByRunner[strings.NewReplacer("bunx", "bun", "pnpx", "pnpm").Replace(r.Program())] {
		files, userFile := r.settingsFiles(base)
		for _, file := range append(files, userFile) {
			text := strings.ToLower(readSettings(file))
			if strings.Contains(text, "registr") || strings.Contains(text, "scopes") {
				return r.ShortPath(file) + " chooses its registry, and mcpm does not read that file"
			}
		}
	}
	return ""
}

// settingVariable matches ${NAME} or ${NAME?} in an .npmrc file.
var settingVariable = lazy.Regexp(`\$\{([A-Za-z_]\w*)\??\}`)

// SettingVariables lists the environment variables that npm's settings refer to, such as a registry token.
func (r Runner) SettingVariables() []string {
	// uv and the "run" commands of other tools do not read npm's settings.
	if strings.HasPrefix(r.Fetcher, "uv") || strings.HasSuffix(r.Fetcher, " run") {
		return nil
	}
	var names []string
	files, userFile := r.settingsFiles(".npmrc")
	for _, file := range append(files, userFile) {
		for _, match := range settingVariable().FindAllStringSubmatch(readSettings(file), -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// checkNPMInstalls reports a locally or globally installed copy, which the runner would start instead of a
// download.
func (r Runner) checkNPMInstalls(name string) string {
	// These always download the package.
	if r.Package.Latest || strings.HasSuffix(r.Fetcher, "dlx") || r.Program() == "pnpx" {
		return ""
	}
	// A bare name, with neither a version nor an executable, can also match an installed executable.
	isBare := r.Package.Version == "" && r.Package.Bin == ""
	for dir := range disk.SelfAndParents(r.Dir) {
		modules := filepath.Join(dir, "node_modules")
		if disk.Exists(filepath.Join(modules, name)) || isBare && disk.Exists(filepath.Join(modules, ".bin", name)) {
			return r.Fetcher + " starts the copy in " + r.ShortPath(modules)
		}
		if manifest := filepath.Join(dir, "package.json"); manifestHas(manifest, name) {
			return r.Fetcher + " starts the copy that " + r.ShortPath(manifest) + " names"
		}
	}
	prefix := r.globalPrefix()
	paths := []string{filepath.Join(prefix, "lib", "node_modules", name), filepath.Join(prefix, "node_modules", name)}
	if isBare {
		paths = append(paths, filepath.Join(prefix, "bin", name))
	}
	if prefix != "" && slices.ContainsFunc(paths, disk.Exists) {
		return r.Fetcher + " starts the copy that is installed in " + r.ShortPath(prefix)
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
func (r Runner) npmFolder(key string) string {
	folder := variables.First(r.Environ, "npm_config_"+key, "NPM_CONFIG_"+strings.ToUpper(key))
	setting := regexp.MustCompile(`(?m)^\s*` + key + `\s*=\s*"?([^"\r\n]*[^"\s])`)
	if match := setting.FindStringSubmatch(readSettings(filepath.Join(r.Home, ".npmrc"))); folder == "" && match != nil {
		folder = match[1]
	}
	return strings.NewReplacer("~/", r.Home+"/", "${HOME}", r.Home).Replace(folder)
}

// globalPrefix returns the folder into which "npm install -g" installs.
func (r Runner) globalPrefix() string {
	if prefix := r.npmFolder("prefix"); prefix != "" {
		return prefix
	}
	if data := variables.First(r.Environ, "APPDATA"); data != "" {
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
func (r Runner) checkPipIndex() string {
	if r.Program() != "pipx" {
		return ""
	}
	files := []string{
		variables.First(r.Environ, "PIP_CONFIG_FILE"), "/etc/pip.conf", filepath.Join(r.Home, ".pip", "pip.conf"),
		filepath.Join(cmp.Or(variables.First(r.Environ, "XDG_CONFIG_HOME"), filepath.Join(r.Home, ".config")), "pip",
			"pip.conf"),
		filepath.Join(r.Home, "Library", "Application Support", "pip", "pip.conf"),
		filepath.Join(r.Home, "AppData", "Roaming", "pip", "pip.ini"),
	}
	hasIndex := func(file string) bool {
		return strings.Contains(strings.ReplaceAll(readSettings(file), "_", "-"), "index-url")
	}
	if variables.First(r.Environ, "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL") != "" || slices.ContainsFunc(files, hasIndex) {
		return "pip's settings choose its index, and mcpm reads those of uv"
	}
	return ""
}

// checkUVTools reports an installed tool, which uvx prefers to the index and whose origin is unknown.
func (r Runner) checkUVTools(name string) string {
	tools := variables.First(r.Environ, "UV_TOOL_DIR")
	if tools == "" {
		defaultDir := filepath.Join(r.Home, ".local", "share")
		data := cmp.Or(variables.First(r.Environ, "XDG_DATA_HOME", "APPDATA"), defaultDir)
		tools = filepath.Join(data, "uv", "tools")
	}
	if r.Program() == "pipx" || r.Package.Latest || !disk.Exists(filepath.Join(tools, pkgname.Normalize(name))) {
		return ""
	}
	return r.Fetcher + " starts the copy that is installed in " + r.ShortPath(tools)
}
