package npm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/npm/scripts"
	"mcpm/testscripts/npmregistry"
)

func (fx *fixture) wantScripts(l locked, dir, allowed string, want ...string) []scripts.Script {
	fx.Helper()
	listed, err := Scripts(l.pin, l.files, dir, strings.Fields(allowed))
	fx.must(err)
	var got []string
	for _, script := range listed {
		got = append(got, script.Package+" "+script.Event+": "+script.Line)
	}
	if !slices.Equal(got, want) {
		fx.Fatalf("allowing %q gives %q, want %q", allowed, got, want)
	}
	return listed
}

func TestScriptsOfAllowedPackagesComeInOrder(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publish("app@1.0.0",
		`"bin":"index.js","dependencies":{"base":"1","cycle":"1","plain":"1"},"optionalDependencies":{"alien":"1"},
		"scripts":{"postinstall":"c","test":"no","install":"b","preinstall":"a"}`, "binding.gyp", "{}")
	fx.publish("base@1.0.0", `"dependencies":{"cycle":"1"},"scripts":{"postinstall":"d"}`, "binding.gyp", "{}")
	fx.publish("cycle@1.0.0", `"dependencies":{"base":"1"},"scripts":{"install":"e"}`)
	fx.publish("plain@1.0.0", `"gypfile":false`, "binding.gyp", "{}")
	fx.publish("alien@1.0.0", `"os":["aix"],"scripts":{"install":"no"}`)
	l := fx.flatLock("app@1.0.0", "base@1.0.0", "cycle@1.0.0", "plain@1.0.0", "alien@1.0.0")
	dir := fx.mustInstall(l)

	fx.wantScripts(l, dir, "")
	fx.wantScripts(l, dir, "cycle", "cycle@1.0.0 install: e")
	fx.wantScripts(l, dir, "alien app base cycle plain", "cycle@1.0.0 install: e",
		"base@1.0.0 install: node-gyp rebuild", "base@1.0.0 postinstall: d",
		"app@1.0.0 preinstall: a", "app@1.0.0 install: b", "app@1.0.0 postinstall: c")
}

func TestScriptHasNPMsVariables(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publish("@acme/app@1.0.0", `"bin":"index.js","config":{"port":80,"mirror":"none"},"scripts":{"install":"make"}`)
	l := fx.flatLock("@acme/app@1.0.0")
	dir := fx.mustInstall(l)
	script := fx.wantScripts(l, dir, "@acme/app", "@acme/app@1.0.0 install: make")[0]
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
		t.Errorf("script = %+v, want the folder %s and the environment %q", script, folder, want)
	}
}
