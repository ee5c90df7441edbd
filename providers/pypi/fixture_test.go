package pypi

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/uvconfig"
	"mcpm/providers/source"
	"mcpm/providers/variables"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
	"mcpm/testscripts/pypiindex"
)

var (
	longAgo   = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	cutOff    = longAgo.AddDate(0, 6, 0)
	yesterday = longAgo.AddDate(1, 0, 0)
)

// toolPath is a PATH that finds uv and Python without a version manager's slow scripts.
var toolPath = sync.OnceValues(func() (string, error) {
	uv, uvErr := exec.LookPath("uv")
	python, pythonErr := exec.Command(pythonName(), "-I", "-c", "import sys; print(sys.executable)").Output()
	dirs := []string{filepath.Dir(strings.TrimSpace(string(python))), filepath.Dir(uv), os.Getenv("PATH")}
	return strings.Join(dirs, string(filepath.ListSeparator)), errors.Join(uvErr, pythonErr)
})

// fixture is a user with a scratch home, and an index that their environment names.
type fixture struct {
	*testing.T
	index       *pypiindex.Index
	home, cache string
	env         []string
}

func newFixture(t *testing.T, options pypiindex.Options) *fixture {
	t.Helper()
	t.Parallel()
	path, err := toolPath()
	if err != nil {
		t.Skipf("this test needs uv and Python on the PATH: %v", err)
	}
	fx := &fixture{T: t, home: t.TempDir(), cache: t.TempDir()}
	fx.index = fx.startIndex(options)
	fx.env = []string{"HOME=" + fx.home, "PATH=" + path, "UV_NO_SYSTEM_CONFIG=1", "UV_DEFAULT_INDEX=" + fx.index.URL}
	return fx
}

func (fx *fixture) startIndex(options pypiindex.Options) *pypiindex.Index {
	started := pypiindex.Start(options)
	fx.Cleanup(started.Close)
	return started
}

func (fx *fixture) must(err error) {
	fx.Helper()
	if err != nil {
		fx.Fatal(err)
	}
}

func (fx *fixture) write(name, content string) string {
	fx.Helper()
	fx.must(os.MkdirAll(filepath.Dir(name), 0o700))
	fx.must(os.WriteFile(name, []byte(content), 0o700))
	return name
}

// source returns a new Source, which has not read any page yet.
func (fx *fixture) source() *Source { return New(Options{CacheDir: fx.cache, Environ: fx.env}) }

func (fx *fixture) offline() *Source {
	return New(Options{CacheDir: fx.cache, Environ: fx.env, Offline: true})
}

func (fx *fixture) publish(releases ...pypiindex.Release) {
	fx.Helper()
	for _, r := range releases {
		fx.must(fx.index.Publish(r))
	}
}

func library(name, version string, requires ...string) pypiindex.Release {
	return pypiindex.Release{
		Name: name, Version: version, Requires: requires, Released: longAgo,
		Files: map[string][]byte{name + ".py": []byte("def main():\n    print('" + name + " " + version + "')\n")},
	}
}

func app(version string, requires ...string) pypiindex.Release {
	r := library("app", version, requires...)
	r.Scripts = map[string]string{"app": "app:main"}
	return r
}

func edited(r pypiindex.Release, edit func(*pypiindex.Release)) pypiindex.Release {
	edit(&r)
	return r
}

func releasedYesterday(r *pypiindex.Release) { r.Released = yesterday }

func forWindows(r *pypiindex.Release) { r.Tag = "py3-none-win32" }

func pypiPackage(name, version string) stack.Package {
	return stack.Package{Source: stack.Source{Kind: "pypi", Name: name}, Version: version}
}

// locked is the result of a resolve.
type locked struct {
	pin   lock.Pin
	files lock.Files
}

func (l locked) text() string { return string(l.files[pkglock.FileName]) }

// withText returns the lock that an attacker could make: other text, with the right digest.
func (l locked) withText(text string) locked {
	l.files = lock.Files{pkglock.FileName: []byte(text)}
	l.pin.Files = l.files.Digests()
	return l
}

func (fx *fixture) tryResolve(request source.Request) (l locked, err error) {
	if request.Want.Source.Name == "" {
		request.Want = pypiPackage("app", "")
	}
	l.pin, l.files, err = fx.source().Resolve(fx.Context(), request)
	return l, err
}

func (fx *fixture) resolve(request source.Request) locked {
	fx.Helper()
	l, err := fx.tryResolve(request)
	fx.must(err)
	return l
}

// wantTree compares the packages of a lock with text such as "app 1.0, leaf 2.0".
func (fx *fixture) wantTree(l locked, want string) {
	fx.Helper()
	packages, err := fx.source().Packages(l.pin, l.files)
	fx.must(err)
	var labels []string
	for _, p := range packages {
		labels = append(labels, p.Name+" "+p.Version)
	}
	if got := strings.Join(labels, ", "); got != want {
		fx.Errorf("the tree is %s, want %s", got, want)
	}
}

func (fx *fixture) tryInstall(s *Source, l locked) (string, error) {
	fx.Helper()
	dir := fx.TempDir()
	err := s.Install(fx.Context(), l.pin, l.files, dir, nil)
	if leftovers, _ := os.ReadDir(dir); err != nil && len(leftovers) > 0 {
		fx.Errorf("a failed install left %v", leftovers)
	}
	return dir, err
}

// launch starts a tree as mcpm does, from the home folder.
func (fx *fixture) launch(tree string, l locked, args ...string) (string, error) {
	fx.Helper()
	program, err := fx.source().Program(pypiPackage("app", ""), l.pin)
	fx.must(err)
	python, _ := variables.Program(uvconfig.Environ(fx.env), program.Runtime)
	command := exec.Command(python,
		slices.Concat(program.RuntimeArgs, []string{filepath.Join(tree, program.Entry)}, args)...)
	command.Dir = fx.home
	command.Env = append(slices.Clone(fx.env),
		"PATH="+filepath.Join(tree, program.BinDir)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	return string(output), err
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func wantDigestError(t testing.TB, err error, name string) {
	t.Helper()
	mismatch, ok := errors.AsType[*source.DigestError](err)
	if !ok || errors.Is(err, source.ErrUnavailable) || !strings.HasPrefix(mismatch.Package, name) {
		t.Errorf("got %v, want a wrong digest for %s", err, name)
	}
}
