package npm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Script is one install script of one package.
type Script struct {
	// Package is NAME@VERSION, and Event is preinstall, install or postinstall.
	Package, Event string
	// Dir is the package's folder, where Line is to be given to a shell.
	Dir, Line string
	// Env holds npm's variables, and a PATH of the tree's .bin folders alone.
	Env []string
}

// lifecycle is what a package.json says of its scripts.
type lifecycle struct {
	Scripts map[string]string          `json:"scripts"`
	Gypfile json.RawMessage            `json:"gypfile"`
	Config  map[string]json.RawMessage `json:"config"`
}

// Scripts lists the install scripts of the allowed packages in a tree that
// [Source.Install] has just put in dir, those of dependencies first. It runs nothing.
func Scripts(pin lock.Pin, files lock.Files, dir string, allowed []string) ([]Script, error) {
	locked, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	installed, err := locked.installable(thisPlatform())
	if err != nil {
		return nil, err
	}
	var scripts []Script
	for _, key := range locked.dependenciesFirst(installed) {
		if !locked.mayRunScripts(key, allowed) {
			continue
		}
		own, err := locked.scriptsOf(key, dir)
		if err != nil {
			return nil, remedy.With(fmt.Errorf("cannot read the scripts of %s: %w", label(locked.pkg(key)), err),
				"Remove it from allow_scripts, or choose another version")
		}
		scripts = append(scripts, own...)
	}
	return scripts, nil
}

// dependenciesFirst orders keys, which are sorted. A cycle is cut where it is entered.
func (t tree) dependenciesFirst(keys []string) []string {
	var ordered []string
	seen := map[string]bool{}
	var visit func(key string)
	visit = func(key string) {
		for _, dependency := range t[key].edges() {
			target, _ := t.locate(key, dependency.name)
			if _, wanted := slices.BinarySearch(keys, target); wanted && !seen[target] {
				seen[target] = true
				visit(target)
				ordered = append(ordered, target)
			}
		}
	}
	visit(rootKey)
	return ordered
}

// mayRunScripts goes by a package's real name, not an alias. A bundled package
// has whatever name its bundler gave it, so the bundler must be allowed too.
func (t tree) mayRunScripts(key string, allowed []string) bool {
	owner := key
	for t[owner].InBundle {
		owner, _ = splitKey(owner)
	}
	return slices.Contains(allowed, t.pkg(key).Name) && slices.Contains(allowed, t.pkg(owner).Name)
}

func (t tree) scriptsOf(key, dir string) ([]Script, error) {
	p, folder := t.pkg(key), filepath.Join(dir, key)
	packageJSON := filepath.Join(folder, "package.json")
	data, err := os.ReadFile(packageJSON)
	if err != nil {
		return nil, err
	}
	var declared lifecycle
	if err := decodeLeniently(bytes.TrimPrefix(data, []byte("\ufeff")), &declared); err != nil {
		return nil, err
	}
	env := append(declared.configVariables(), "PATH="+binPath(key, dir), "INIT_CWD="+dir, "npm_command=install",
		"npm_package_name="+p.Name, "npm_package_version="+p.Version, "npm_package_json="+packageJSON)
	var scripts []Script
	for _, event := range []string{"preinstall", "install", "postinstall"} {
		if line := declared.line(event, folder); line != "" {
			scripts = append(scripts, Script{
				Package: label(p), Event: event, Dir: folder, Line: line,
				Env: slices.Concat(env, []string{"npm_lifecycle_event=" + event, "npm_lifecycle_script=" + line}),
			})
		}
	}
	return scripts, nil
}

// line includes the build that npm implies for a native addon that has no script of its own for it.
func (l lifecycle) line(event, folder string) string {
	if event == "install" && l.Scripts["preinstall"]+l.Scripts["install"] == "" &&
		string(l.Gypfile) != "false" && disk.Exists(filepath.Join(folder, "binding.gyp")) {
		return "node-gyp rebuild"
	}
	return l.Scripts[event]
}

func (l lifecycle) configVariables() []string {
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(l.Config)) {
		value := string(l.Config[name])
		if strings.HasPrefix(value, `"`) {
			value = as[string](l.Config[name])
		}
		variables = append(variables, "npm_package_config_"+name+"="+value)
	}
	return variables
}

// binPath lists the .bin folders that a package sees, the nearest first.
func binPath(key, dir string) string {
	folders := []string{filepath.Join(dir, binDir(key))}
	for key != rootKey {
		key, _ = splitKey(key)
		folders = append(folders, filepath.Join(dir, binDir(key)))
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}
