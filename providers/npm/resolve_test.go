package npm

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/npmregistry"
)

// publishVariety publishes packages with the features that npm versions and machines treat differently.
func (fx *fixture) publishVariety() {
	fx.publish("@acme/server@1.0.0", `"bin":{"serve":"./index.js"},
		"dependencies":{"leaf":"^2","old":"npm:leaf@^1","bundler":"1","wrapped":"1","plugin":"1","on-glibc":"1"},
		"optionalDependencies":{"on-glibc":"1","on-musl":"1","elsewhere":"1","unpublished":"1"},
		"devDependencies":{"tool":"github:a/b"}`)
	fx.publish("leaf@1.0.0", "")
	fx.publish("leaf@1.1.0", "")
	fx.publish("leaf@2.0.0", "")
	fx.publish("leaf@2.1.0", `"engines":{"node":">=22"},"scripts":{"postinstall":"exit 1"}`)
	fx.publish("leaf@2.2.0", `"deprecated":"broken"`)
	fx.publish("bundler@1.0.0", `"dependencies":{"inner":"file:../inner"},"bundledDependencies":true`,
		"node_modules/inner/package.json", `{"name":"inner","version":"3.0.0","dependencies":{"leaf":"^2"}}`)
	fx.publish("wrapped@1.0.0", `"_hasShrinkwrap":true,"dependencies":{"leaf":"^1"}`,
		"npm-shrinkwrap.json",
		`{"lockfileVersion":3,"packages":{"node_modules/leaf":{"version":"1.0.0",`+
			`"resolved":"http://127.0.0.1:1/leaf.tgz"}}}`)
	fx.publish("plugin@1.0.0",
		`"peerDependencies":{"host":"1","absent":"workspace:*"},"peerDependenciesMeta":{"absent":{"optional":true}}`)
	fx.publish("host@1.0.0", `"bin":{"host":"index.js"}`)
	fx.publish("on-glibc@1.0.0", `"os":["linux"],"libc":["glibc"]`)
	fx.publish("on-musl@1.0.0", `"os":"linux","libc":"musl"`)
	fx.publish("elsewhere@1.0.0", `"os":["aix"],"dependencies":{"helper":"1"}`)
	fx.publish("helper@1.0.0", "")
}

func TestEveryNPMLocksTheSameTree(t *testing.T) {
	golden, err := os.ReadFile(filepath.Join("testdata", "variety.json"))
	if err != nil {
		t.Fatal(err)
	}
	withEachNPM(t, func(fx *fixture) {
		fx.publishVariety()
		fx.writeNpmrc("registry="+fx.registry.URL, "legacy-peer-deps=true", "install-strategy=nested", "omit=optional",
			"package-lock=false")
		fx.env = []string{"npm_config_before=2020-01-01", "npm_config_tag=next"}
		l := fx.resolve(npmPackage("@acme/server", ""))

		// The hashes depend on Go's gzip, so they are not compared here. The install below verifies them.
		got := regexp.MustCompile(`sha512-[^"]+`).ReplaceAll(l.files[pkglock.FileName], []byte("sha512"))
		if !bytes.Equal(got, golden) {
			fx.Errorf("the lock is:\n%s", got)
		}
		pin := lock.Pin{Source: "npm:@acme/server", Version: "1.0.0", Digest: l.pin.Digest, Files: l.files.Digests(),
			Released: time.Date(2026, 3, 1, 11, 0, 0, 0, time.UTC), Bins: map[string]string{"serve": "index.js"}}
		if !reflect.DeepEqual(l.pin, pin) {
			fx.Errorf("the pin is %+v, want %+v", l.pin, pin)
		}
		if again := fx.resolve(npmPackage("@acme/server", ""), l.files); !reflect.DeepEqual(again, l) {
			fx.Errorf("resolving from the lock changed it to:\n%s", again.files[pkglock.FileName])
		}

		dir := fx.mustInstall(l)
		fx.wantInstalled(dir, "node_modules/old", "1.1.0")
		fx.wantInstalled(dir, "node_modules/wrapped/node_modules/leaf", "1.1.0")
		fx.wantInstalled(dir, "node_modules/bundler/node_modules/inner", "3.0.0")
		fx.wantInstalled(dir, "node_modules/helper", "")
		if entries, _ := os.ReadDir(fx.home); len(entries) != 1 {
			fx.Errorf("the home folder holds %v, want only the .npmrc", entries)
		}
	})
}

func TestNPMInstallsOurLock(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("server@1.0.0", `"leaf":"1","other":"npm:leaf@2"`)
	fx.publish("leaf@1.0.0", "")
	fx.publish("leaf@2.0.0", "")
	dir := t.TempDir()
	fx.write(filepath.Join(dir, pkglock.FileName), string(fx.resolve(npmPackage("server", "")).files[pkglock.FileName]))
	fx.write(filepath.Join(dir, "package.json"), `{"dependencies":{"server":"1.0.0"}}`)

	ci := exec.CommandContext(t.Context(), "npm", "ci", "--no-audit", "--no-update-notifier")
	ci.Dir, ci.Env = dir, fx.environ()
	if output, err := ci.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	fx.wantInstalled(dir, "node_modules/other", "2.0.0")
}

func TestDependenciesFromOutsideTheRegistry(t *testing.T) {
	withEachNPM(t, func(fx *fixture) {
		elsewhere := npmregistry.Start(npmregistry.Options{})
		defer elsewhere.Close()
		fx.publishServer("server@1.0.0", `"middle":"1"`)
		fx.publish("middle@1.0.0",
			`"dependencies":{"a":"git+`+elsewhere.URL+`/a.git","b":"`+elsewhere.URL+`/b.tgz","c":"file:../c"},
			"optionalDependencies":{"d":"link:../d"}`)
		_, err := fx.tryResolve(source.Request{Want: npmPackage("server", "")})
		wantError(fx, err, `middle@1.0.0 needs "a"`, `needs "b"`, `needs "c"`, `needs "d"`, `overrides = { "a" = `)

		wanted := npmPackage("server", "")
		wanted.Overrides = map[string]string{"a": "1", "b": "1", "c": "1", "d": "1"}
		for name := range wanted.Overrides {
			fx.publish(name+"@1.0.0", "")
		}
		fx.wantPackages(fx.resolve(wanted), "a@1.0.0 b@1.0.0 c@1.0.0 d@1.0.0 middle@1.0.0 server@1.0.0")
		if requests := elsewhere.Requests(); len(requests) > 0 {
			fx.Errorf("another host was asked for %v", requests)
		}
	})
}

func TestEarlierPinsStay(t *testing.T) {
	withEachNPM(t, func(fx *fixture) {
		publishAll := func(version string) {
			fx.publishServer("server@"+version, `"a":"^1","b":"^1"`)
			fx.publish("a@"+version, `"dependencies":{"b":"^1"}`)
			fx.publish("b@"+version, "")
		}
		publishAll("1.0.0")
		ours := fx.resolve(npmPackage("server", "^1"))
		publishAll("1.1.0")

		overridden := npmPackage("server", "^1")
		overridden.Overrides = map[string]string{"b@^1": "1.1.0"}
		theirs := fx.resolve(overridden, ours.files)
		fx.wantPackages(theirs, "a@1.0.0 b@1.1.0 server@1.0.0")

		publishAll("1.2.0")
		conflicted := lock.Files{pkglock.FileName: []byte("<<<<<<< HEAD\n")}
		merged, err := fx.tryResolve(source.Request{
			Want: npmPackage("server", "^1"), Version: "1.1.0", Earlier: []lock.Files{ours.files, conflicted, theirs.files},
		})
		fx.must(err)
		fx.wantPackages(merged, "a@1.0.0 b@1.2.0 server@1.1.0")
	})
}

func TestOverrideReplacesALockedAlias(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("server@1.0.0", `"a":"npm:fork@1"`)
	fx.publish("fork@1.0.0", "")
	fx.publish("a@1.0.0", "")
	wanted := npmPackage("server", "")
	before := fx.resolve(wanted)
	wanted.Overrides = map[string]string{"a": "1"}
	fx.wantPackages(fx.resolve(wanted, before.files), "a@1.0.0 server@1.0.0")
}

func TestRepublishedVersionIsNotSilentlyLocked(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("server@1.0.0", `"a":"1"`)
	fx.publish("a@1.0.0", "")
	before := fx.flatLock("server@1.0.0", "a@1.0.0")
	fx.publish("a@1.0.0", "", "extra.js", "")
	_, err := fx.tryResolve(source.Request{Want: npmPackage("server", ""), Earlier: []lock.Files{before.files}})
	if mismatch, ok := errors.AsType[*source.DigestError](err); !ok || mismatch.Package != "a@1.0.0" {
		t.Fatalf("got %v, want a digest error for a@1.0.0", err)
	}
}

func TestResolveErrorsSayWhatToDo(t *testing.T) {
	withEachNPM(t, func(fx *fixture) {
		fx.publishServer("server@1.0.0", `"a":"1"`)
		fx.publishServer("orphan@1.0.0", `"@gone/x":"1"`)
		fx.publish("a@1.0.0", "")
		s := fx.source()
		for _, c := range []struct{ name, version, override, spec, message string }{
			{name: "nothing", message: "nothing was not found"},
			{name: "a", message: "a@1.0.0 has no program"},
			{name: "server", version: "^2", message: `matches "^2" (the latest is 1.0.0)`},
			{name: "server", version: "next", message: `matches "next"`},
			{name: "orphan", message: "a dependency is missing: @gone/x was not found"},
			{name: "server", override: "a@^2", spec: "1", message: `the override "a@^2" matches no dependency`},
			{name: "server", override: "a", spec: "9", message: "check the server's overrides"},
		} {
			wanted := npmPackage(c.name, c.version)
			if c.override != "" {
				wanted.Overrides = map[string]string{c.override: c.spec}
			}
			_, _, err := s.Resolve(fx.Context(), source.Request{Want: wanted})
			wantError(fx, err, c.message)
		}
	})
}

func TestResolveWithoutNPMOrNetwork(t *testing.T) {
	request := source.Request{Want: npmPackage("server", "")}
	_, _, err := New(Options{CacheDir: t.TempDir(), Environ: []string{"PATH=."}}).Resolve(t.Context(), request)
	wantError(t, err, "install Node.js")
	if _, _, err := New(Options{Offline: true}).Resolve(t.Context(), request); !errors.Is(err, source.ErrOffline) {
		t.Errorf("got %v, want ErrOffline", err)
	}
}

func TestOldRegistryWithTagsAndItsOwnPaths(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{SHA1Only: true, UnusualTarballPaths: true})
	fx.publishServer("server@1.0.0", "")
	fx.publishServer("server@2.0.0-rc.1", "")
	fx.registry.Tag("server", "next", "2.0.0-rc.1")
	l := fx.resolve(npmPackage("server", "next"))
	if _, strong := pkgspec.ParseSHA512(l.pin.Digest); !strong || l.pin.Tag != "next" {
		t.Errorf("the pin is %+v, want a sha512 and the tag", l.pin)
	}
	fx.cache = t.TempDir()
	fx.wantInstalled(fx.mustInstall(l), "node_modules/server", "2.0.0-rc.1")

	fx.registry.Tamper("server", "1.0.0")
	_, err := fx.source().packageWithDigest(t.Context(), "server", "1.0.0")
	if _, ok := errors.AsType[*source.DigestError](err); !ok {
		t.Errorf("got %v, want a digest error", err)
	}
}

func TestTokenReachesTarballsOutsideTheRegistrysPath(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{GitLab: true, Token: "t0ken"})
	address := fx.registry.URL + npmregistry.GitLabPath + "/"
	fx.writeNpmrc("registry=http://127.0.0.1:1", "@acme:registry="+address,
		strings.TrimPrefix(address, "http:")+":_authToken=t0ken")
	fx.publishServer("@acme/server@1.0.0", "")
	l := fx.resolve(npmPackage("@acme/server", ""))
	fx.cache = t.TempDir()
	fx.wantInstalled(fx.mustInstall(l), "node_modules/@acme/server", "1.0.0")

	// The real npm agrees that these settings are enough.
	project := t.TempDir()
	npm := exec.Command("npm", "install", "--no-audit", "--no-update-notifier", "--prefix", project, "@acme/server")
	npm.Env = fx.environ()
	if output, err := npm.CombinedOutput(); err != nil {
		t.Fatalf("npm: %v\n%s", err, output)
	}
	fx.wantInstalled(project, "node_modules/@acme/server", "1.0.0")
}
