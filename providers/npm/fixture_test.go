package npm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/providers/npm/pkglock"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
	"mcpm/testscripts/npmregistry"
)

var releaseTime = time.Date(2026, 3, 1, 12, 0, 0, 500, time.FixedZone("east", 3600))

// fixture is a user with a scratch home, and a registry that their .npmrc names.
type fixture struct {
	*testing.T
	registry *npmregistry.Registry
	home     string
	cache    string
	path     string
	env      []string
}

func newFixture(t *testing.T, options npmregistry.Options) *fixture {
	t.Helper()
	t.Parallel()
	w := &fixture{
		T: t, registry: npmregistry.Start(options), home: t.TempDir(), cache: t.TempDir(), path: os.Getenv("PATH"),
	}
	t.Cleanup(w.registry.Close)
	w.npmrc("registry=" + w.registry.URL)
	return w
}

// npmPaths returns the PATH, and for each folder in MCPM_TEST_NPM_DIRS a PATH
// that finds the npm there first.
func npmPaths() []string {
	paths := []string{os.Getenv("PATH")}
	for _, dir := range filepath.SplitList(os.Getenv("MCPM_TEST_NPM_DIRS")) {
		paths = append(paths, dir+string(filepath.ListSeparator)+paths[0])
	}
	return paths
}

// withEachNPM runs a test with a new fixture for each of [npmPaths].
func withEachNPM(t *testing.T, test func(w *fixture)) {
	t.Parallel()
	for _, path := range npmPaths() {
		t.Run("npm", func(t *testing.T) {
			w := newFixture(t, npmregistry.Options{})
			w.path = path
			test(w)
		})
	}
}

func (w *fixture) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *fixture) write(name, content string) string {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(name), 0o700))
	w.must(os.WriteFile(name, []byte(content), 0o700))
	return name
}

func (w *fixture) npmrc(lines ...string) {
	w.write(filepath.Join(w.home, ".npmrc"), strings.Join(lines, "\n"))
}

func (w *fixture) environ() []string {
	return append([]string{
		"HOME=" + w.home, "PATH=" + w.path, "npm_config_globalconfig=" + filepath.Join(w.home, "global.npmrc"),
	}, w.env...)
}

// source returns a new Source with nothing cached in memory, as in a new run of mcpm.
func (w *fixture) source() *Source { return New(Options{CacheDir: w.cache, Environ: w.environ()}) }

func packageJSON(id, fields string) []byte {
	name, version, _ := pkgspec.CutSpec(id)
	if fields != "" {
		fields = "," + fields
	}
	return []byte(`{"name":"` + name + `","version":"` + version + `"` + fields + `}`)
}

// publish publishes "name@version", with more fields for package.json, and pairs of file name and content.
func (w *fixture) publish(id, fields string, extra ...string) {
	w.Helper()
	files := map[string][]byte{"package.json": packageJSON(id, fields), "index.js": []byte("// " + id)}
	for pair := range slices.Chunk(extra, 2) {
		files[pair[0]] = []byte(pair[1])
	}
	w.must(w.registry.Publish(files, releaseTime))
}

// server publishes a package that has a program.
func (w *fixture) server(id, dependencies string) {
	w.Helper()
	w.publish(id, `"bin":"./index.js","dependencies":{`+dependencies+`}`)
}

func want(name, version string) stack.Package {
	return stack.Package{Source: stack.Source{Kind: "npm", Name: name}, Version: version}
}

// locked is the result of a resolve.
type locked struct {
	pin   lock.Pin
	files lock.Files
}

func (w *fixture) try(request source.Request) (locked, error) {
	pin, files, err := w.source().Resolve(w.Context(), request)
	return locked{pin, files}, err
}

func (w *fixture) resolve(wanted stack.Package, earlier ...lock.Files) locked {
	w.Helper()
	result, err := w.try(source.Request{Want: wanted, Earlier: earlier})
	w.must(err)
	return result
}

// flatLock locks published packages side by side without starting npm. The first is the server.
func (w *fixture) flatLock(ids ...string) locked {
	w.Helper()
	s, t := w.source(), pkglock.Tree{}
	for _, id := range ids {
		name, version, _ := pkgspec.CutSpec(id)
		m, err := s.manifest(w.Context(), name, version)
		w.must(err)
		t[pkglock.ChildKey(pkglock.RootKey, name)] = &pkglock.Entry{
			Version: version, Integrity: m.announcedDigest(), Bin: m.bins(name), Platforms: m.Platforms,
			Requirements: m.publishedRequirements(),
		}
	}
	return lockOf(w.T, ids[0], t)
}

// lockOf completes a tree with its root, and pins it.
func lockOf(t *testing.T, id string, packages pkglock.Tree) locked {
	t.Helper()
	name, version, _ := pkgspec.CutSpec(id)
	packages[pkglock.RootKey] = &pkglock.Entry{
		Name: pkglock.ProjectName, Requirements: pkglock.Requirements{Dependencies: map[string]string{name: version}},
	}
	data, err := pkglock.Encode(packages)
	if err != nil {
		t.Fatal(err)
	}
	files, top := lock.Files{pkglock.FileName: data}, packages[pkglock.ChildKey(pkglock.RootKey, name)]
	return locked{
		lock.Pin{
			Source: sourcePrefix + name, Version: version, Digest: top.Integrity, Bins: top.Bin, Files: files.Digests(),
		},
		files,
	}
}

func (w *fixture) install(l locked) (string, error) {
	dir := w.TempDir()
	return dir, w.source().Install(w.Context(), l.pin, l.files, dir, nil)
}

func (w *fixture) mustInstall(l locked) string {
	w.Helper()
	dir, err := w.install(l)
	w.must(err)
	return dir
}

func (w *fixture) wantPackages(l locked, ids string) {
	w.Helper()
	packages, err := w.source().Packages(l.pin, l.files)
	w.must(err)
	var got []string
	for _, p := range packages {
		got = append(got, pkglock.Label(p))
	}
	if strings.Join(got, " ") != ids {
		w.Fatalf("locked %v, want %s", got, ids)
	}
}

// wantInstalled checks which version is in a folder; "" means none.
func (w *fixture) wantInstalled(dir, key, version string) {
	w.Helper()
	data, _ := os.ReadFile(filepath.Join(dir, key, "package.json"))
	if got := decodeOrZero[string](decodeOrZero[map[string]json.RawMessage](data)["version"]); got != version {
		w.Errorf("%s holds version %q, want %q", key, got, version)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}
