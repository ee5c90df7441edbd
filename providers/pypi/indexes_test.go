package pypi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/providers/source"
	"mcpm/providers/variables"
	"mcpm/spec/lock"
	"mcpm/testscripts/pypiindex"
)

// installWithUV has the real uv install app with the fixture's settings, to see what a user without mcpm gets.
func (fx *fixture) installWithUV() error {
	uv, _ := variables.Program(fx.env, "uv")
	command := exec.Command(uv, "pip", "install", "--no-cache", "--no-build", "--no-python-downloads",
		"--target", fx.TempDir(), "app")
	command.Dir, command.Env = fx.home, fx.env
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("uv: %w\n%s", err, output)
	}
	return nil
}

// wantRunning locks app, installs it with an empty cache and checks what it prints. uv must be able to install it too.
func (fx *fixture) wantRunning(want string) locked {
	fx.Helper()
	fx.must(fx.installWithUV())
	l := fx.resolve(source.Request{})
	fx.cache = fx.TempDir()
	tree, err := fx.tryInstall(fx.source(), l)
	fx.must(err)
	if output, err := fx.launch(tree, l, "a b"); strings.TrimSpace(output) != want || err != nil {
		fx.Errorf("it printed %q (%v), want %q", output, err, want)
	}
	return l
}

func (fx *fixture) useIndex(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	fx.Cleanup(server.Close)
	fx.env = append(fx.env, "UV_DEFAULT_INDEX="+server.URL)
}

func TestRedirectedIndex(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0", "leaf"), library("leaf", "1.0"))
	fx.useIndex(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, fx.index.URL+r.URL.Path, http.StatusFound)
	})
	l := fx.wantRunning("app 1.0")

	// The cache remembers where the page came from.
	_, err := fx.source().PackageStatuses(t.Context(), l.pin, l.files)
	fx.must(err)
	_, err = fx.offline().PackageStatuses(t.Context(), l.pin, l.files)
	fx.must(err)
}

func TestPageWithABaseAndNoHash(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0"))
	fragment := map[string]string{"/wrong/app/": "#md5=" + strings.Repeat("0", 32)}
	fx.useIndex(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<!DOCTYPE html><head><base href="%s/"></head><a href="../files/app/%s%s">%[2]s</a>`,
			fx.index.URL, "app-1.0-py3-none-any.whl", fragment[r.URL.Path])
	})
	fx.wantRunning("app 1.0")

	fx.env[len(fx.env)-1] += "/wrong"
	_, err := fx.tryResolve(source.Request{})
	wantError(t, err, "its MD5 is not the one")
}

func TestIndexWithOnlyMD5(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{HTMLOnly: true, MD5Only: true})
	releases := []pypiindex.Release{
		app("1.0", "leaf"), library("leaf", "1.0"), edited(library("leaf", "1.0"), forWindows),
	}
	fx.publish(releases...)
	l := fx.wantRunning("app 1.0")
	listings, err := fx.source().PackageStatuses(t.Context(), l.pin, l.files)
	fx.must(err)
	if leaf := listings[1]; leaf.Gone || leaf.Mismatch != nil || leaf.Differs != "" {
		t.Errorf("the index now says %+v", leaf)
	}

	fx.index.Tamper("leaf", "1.0")
	fx.cache = t.TempDir()
	_, err = fx.tryInstall(fx.source(), l)
	wantDigestError(t, err, "leaf-1.0")

	fx.index = fx.startIndex(pypiindex.Options{})
	fx.env = append(fx.env, "UV_DEFAULT_INDEX="+fx.index.URL)
	fx.publish(releases...)
	if other := fx.resolve(source.Request{}); other.text() != l.text() {
		t.Errorf("an index with SHA-256 gives\n%s\ninstead of\n%s", other.text(), l.text())
	}
}

func TestIndexThatForbidsWhatItLacks(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0"))
	settings := fmt.Sprintf("[[index]]\nurl = %q\n", fx.startIndex(pypiindex.Options{Forbids: true}).URL)
	file := fx.write(filepath.Join(fx.home, "settings.toml"), settings)
	fx.env = append(fx.env, "UV_CONFIG_FILE="+file)
	_, err := fx.tryResolve(source.Request{})
	wantError(t, err, "403", "ignore-error-codes")
	wantError(t, fx.installWithUV(), "403")

	fx.write(file, settings+"ignore-error-codes = [403]\n")
	fx.wantRunning("app 1.0")
}

func TestQuarantine(t *testing.T) {
	for name, options := range map[string]pypiindex.Options{"JSON": {}, "HTML": {HTMLOnly: true}} {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, options)
			fx.publish(app("1.0", "leaf"), library("leaf", "1.0"))
			l := fx.resolve(source.Request{})
			fx.index.SetStatus("leaf", "quarantined", "")
			for _, name := range []string{"leaf", "app"} {
				_, err := fx.tryResolve(source.Request{Want: pypiPackage(name, "")})
				wantError(t, err, "the index has quarantined leaf")
			}
			listings, err := fx.source().PackageStatuses(t.Context(), l.pin, l.files)
			fx.must(err)
			if leaf := listings[1]; !leaf.Gone || leaf.Notice != "The project is quarantined." {
				t.Errorf("the index now says %+v", leaf)
			}
			fx.cache = t.TempDir()
			_, err = fx.tryInstall(fx.source(), l)
			wantError(t, err, "the index has quarantined leaf")

			// An upgrade can get away from it.
			fx.publish(app("2.0"))
			fx.resolve(source.Request{Want: pypiPackage("app", "2.0"), Earlier: []lock.Files{l.files}})
		})
	}
}

func TestScriptFileInAWheel(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(library("leaf", "1.0"), edited(library("app", "1.0", "leaf"), func(r *pypiindex.Release) {
		r.Files["app-1.0.data/scripts/serve"] = []byte(
			"#!python\nimport sys, leaf\nif __name__ == '__main__':\n    print(leaf.__name__, sys.argv[1:])\n")
	}))
	fx.wantRunning("leaf ['a b']")

	// A helper's file does not make the only entry point ambiguous.
	fx.publish(edited(library("app", "2.0"), func(r *pypiindex.Release) {
		r.Scripts, r.Files["app-2.0.data/scripts/helper"] = map[string]string{"serve": "app:main"}, []byte("#!python\n")
	}))
	fx.wantRunning("app 2.0")
}

func TestScriptFileThatOnlyAnotherPlatformHas(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	// The lock takes its programs from the wheel for every platform, and uv prefers the one for this Python.
	fx.publish(edited(app("1.0"), func(r *pypiindex.Release) {
		r.Tag, r.Files["app-1.0.data/scripts/helper"] = "py3-none-any", []byte("#!python\n")
	}), edited(app("1.0"), func(r *pypiindex.Release) { r.Tag = "py39-none-any" }))
	if l := fx.wantRunning("app 1.0"); l.pin.Bins["helper"] == "" {
		t.Errorf("the lock has only the programs %v", l.pin.Bins)
	}
}
