package npm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/npm/pkglock"
	"mcpm/testscripts/npmregistry"
)

func (w *fixture) wantScripts(l locked, dir, allowed string, want ...string) []Script {
	w.Helper()
	scripts, err := Scripts(l.pin, l.files, dir, strings.Fields(allowed))
	w.must(err)
	var got []string
	for _, script := range scripts {
		got = append(got, script.Package+" "+script.Event+": "+script.Line)
	}
	if !slices.Equal(got, want) {
		w.Fatalf("allowing %q gives %q, want %q", allowed, got, want)
	}
	return scripts
}

func TestScriptsOfAllowedPackagesComeInOrder(t *testing.T) {
	w := newFixture(t, npmregistry.Options{})
	w.publish("app@1.0.0",
		`"bin":"index.js","dependencies":{"base":"1","cycle":"1","plain":"1"},"optionalDependencies":{"alien":"1"},
		"scripts":{"postinstall":"c","test":"no","install":"b","preinstall":"a"}`, "binding.gyp", "{}")
	w.publish("base@1.0.0", `"dependencies":{"cycle":"1"},"scripts":{"postinstall":"d"}`, "binding.gyp", "{}")
	w.publish("cycle@1.0.0", `"dependencies":{"base":"1"},"scripts":{"install":"e"}`)
	w.publish("plain@1.0.0", `"gypfile":false`, "binding.gyp", "{}")
	w.publish("alien@1.0.0", `"os":["aix"],"scripts":{"install":"no"}`)
	l := w.flatLock("app@1.0.0", "base@1.0.0", "cycle@1.0.0", "plain@1.0.0", "alien@1.0.0")
	dir := w.mustInstall(l)

	w.wantScripts(l, dir, "")
	w.wantScripts(l, dir, "cycle", "cycle@1.0.0 install: e")
	w.wantScripts(l, dir, "alien app base cycle plain", "cycle@1.0.0 install: e",
		"base@1.0.0 install: node-gyp rebuild", "base@1.0.0 postinstall: d",
		"app@1.0.0 preinstall: a", "app@1.0.0 install: b", "app@1.0.0 postinstall: c")
}

func TestScriptHasNPMsVariables(t *testing.T) {
	w := newFixture(t, npmregistry.Options{})
	w.publish("@acme/app@1.0.0", `"bin":"index.js","config":{"port":80,"mirror":"none"},"scripts":{"install":"make"}`)
	l := w.flatLock("@acme/app@1.0.0")
	dir := w.mustInstall(l)
	script := w.wantScripts(l, dir, "@acme/app", "@acme/app@1.0.0 install: make")[0]
	folder := filepath.Join(dir, "node_modules/@acme/app")
	want := []string{
		"npm_package_config_mirror=none", "npm_package_config_port=80",
		"PATH=" + filepath.Join(folder, "node_modules/.bin") + string(os.PathListSeparator) +
			filepath.Join(dir, "node_modules/.bin"),
		"INIT_CWD=" + dir, "npm_command=install", "npm_package_name=@acme/app", "npm_package_version=1.0.0",
		"npm_package_json=" + filepath.Join(folder, "package.json"), "npm_lifecycle_event=install",
		"npm_lifecycle_script=make",
	}
	if script.Dir != folder || !slices.Equal(script.Env, want) {
		t.Errorf("got %+v", script)
	}
}

func TestAnAllowedNameCannotBeBorrowed(t *testing.T) {
	const alias, bundled = "node_modules/native", "node_modules/app/node_modules/native"
	locked := pkglock.Tree{"node_modules/app": {}, alias: {Name: "other"}, bundled: {InBundle: true}}
	if mayRunScripts(locked, alias, []string{"native"}) || mayRunScripts(locked, bundled, []string{"native"}) {
		t.Error("a package runs scripts under a name that it was only given")
	}
	if !mayRunScripts(locked, alias, []string{"other"}) || !mayRunScripts(locked, bundled, []string{"app", "native"}) {
		t.Error("an allowed package does not run its scripts")
	}
}
