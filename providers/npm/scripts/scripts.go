// Package scripts lists the install scripts of an npm tree, each with the environment that npm would give it. It runs
// nothing.
package scripts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/npm/lenient"
	"mcpm/providers/npm/pkglock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// Script is one install script of one package.
type Script struct {
	// Package is NAME@VERSION, and Event is preinstall, install or postinstall.
	Package, Event string
	// Dir is the package's folder, and Line is the shell command to run in it.
	Dir, Line string
	// Env holds npm's variables, and a PATH that has only the tree's .bin folders.
	Env []string
}

// scriptFields holds the fields of a package.json that decide its install scripts.
type scriptFields struct {
	Scripts map[string]string          `json:"scripts"`
	Gypfile json.RawMessage            `json:"gypfile"`
	Config  map[string]json.RawMessage `json:"config"`
}

// List lists the install scripts of the allowed packages in the tree that is installed in dir. The scripts of
// dependencies come first.
func List(locked pkglock.Tree, dir string, allowed []string) ([]Script, error) {
	installed, err := locked.Installable(pkglock.ThisPlatform())
	if err != nil {
		return nil, err
	}
	var scripts []Script
	for _, key := range locked.DependenciesFirst(installed) {
		if !mayRunScripts(locked, key, allowed) {
			continue
		}
		packageScripts, err := scriptsOf(locked, key, dir)
		if err != nil {
			return nil, remedy.With(
				fmt.Errorf("cannot read the scripts of %s: %w", pkglock.Label(locked.PackageAt(key)), err),
				"Remove it from allow_scripts, or choose another version")
		}
		scripts = append(scripts, packageScripts...)
	}
	return scripts, nil
}

// mayRunScripts reports whether allowed has the package's real name; an alias does not count. For a bundled
// package, allowed must also name the package that bundles it, because that package can give it any name.
func mayRunScripts(t pkglock.Tree, key string, allowed []string) bool {
	owner := key
	for t[owner].InBundle {
		owner, _ = pkglock.SplitKey(owner)
	}
	return slices.Contains(allowed, t.PackageAt(key).Name) && slices.Contains(allowed, t.PackageAt(owner).Name)
}

// scriptsOf returns the install scripts of the package at key, in the order that npm runs them. dir is the tree's
// folder.
func scriptsOf(t pkglock.Tree, key, dir string) ([]Script, error) {
	p, folder := t.PackageAt(key), filepath.Join(dir, key)
	packageJSON := filepath.Join(folder, "package.json")
	data, err := os.ReadFile(packageJSON)
	if err != nil {
		return nil, err
	}
	var declared scriptFields
	if err := lenient.Decode(bytes.TrimPrefix(data, []byte("\ufeff")), &declared); err != nil {
		return nil, err
	}
	env := append(declared.configVariables(), "PATH="+binPath(key, dir), "INIT_CWD="+dir, "npm_command=install",
		"npm_package_name="+p.Name, "npm_package_version="+p.Version, "npm_package_json="+packageJSON)
	var scripts []Script
	for _, event := range []string{"preinstall", "install", "postinstall"} {
		if line := declared.commandFor(event, folder); line != "" {
			scripts = append(scripts, Script{
				Package: pkglock.Label(p), Event: event, Dir: folder, Line: line,
				Env: slices.Concat(env, []string{"npm_lifecycle_event=" + event, "npm_lifecycle_script=" + line}),
			})
		}
	}
	return scripts, nil
}

// commandFor returns the command for an event. Like npm, it defaults to a node-gyp build for a native addon without
// an install script.
func (f scriptFields) commandFor(event, folder string) string {
	if event == "install" && f.Scripts["preinstall"]+f.Scripts["install"] == "" &&
		string(f.Gypfile) != "false" && disk.Exists(filepath.Join(folder, "binding.gyp")) {
		return "node-gyp rebuild"
	}
	return f.Scripts[event]
}

// configVariables returns the package's "config" values as the variables that npm passes to its scripts.
func (f scriptFields) configVariables() []string {
	var variables []string
	for _, name := range sorted.Keys(f.Config) {
		value := string(f.Config[name])
		if strings.HasPrefix(value, `"`) {
			value = lenient.DecodeOrZero[string](f.Config[name])
		}
		variables = append(variables, "npm_package_config_"+name+"="+value)
	}
	return variables
}

// binPath returns a PATH of the .bin folders that a package can use, nearest first.
func binPath(key, dir string) string {
	folders := []string{filepath.Join(dir, pkglock.BinDir(key))}
	for key != pkglock.RootKey {
		key, _ = pkglock.SplitKey(key)
		folders = append(folders, filepath.Join(dir, pkglock.BinDir(key)))
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}
