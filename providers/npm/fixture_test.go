package npm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/providers/npm/lenient"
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
	fx := &fixture{
		T: t, registry: npmregistry.Start(options), home: t.TempDir(), cache: t.TempDir(), path: os.Getenv("PATH"),
	}
	t.Cleanup(fx.registry.Close)
	fx.writeNpmrc("registry=" + fx.registry.URL)
	return fx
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
func withEachNPM(t *testing.T, test func(fx *fixture)) {
	t.Parallel()
	for _, path := range npmPaths() {
		t.Run("npm", func(t *testing.T) {
			fx := newFixture(t, npmregistry.Options{})
			fx.path = path
			test(fx)
		})
	}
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

func (fx *fixture) writeNpmrc(lines ...string) {
	fx.write(filepath.Join(fx.home, ".npmrc"), strings.Join(lines, "\n"))
}

func (fx *fixture) environ() []string {
	return append([]string{
		"HOME=" + fx.home, "PATH=" + fx.path, "npm_config_globalconfig=" + filepath.Join(fx.home, "global.npmrc"),
	}, fx.env...)
}

// source returns a new Source with nothing cached in memory, as in a new run of mcpm.
func (fx *fixture) source() *Source { return New(Options{CacheDir: fx.cache, Environ: fx.environ()}) }

func packageJSON(id, fields string) []byte {
	name, version, _ := pkgspec.CutSpec(id)
	if fields != "" {
		fields = "," + fields
	}
	return []byte(`{"name":"` + name + `","version":"` + version + `"` + fields + `}`)
}

// publish publishes "name@version", with more fields for package.json, and pairs of file name and content.
func (fx *fixture) publish(id, fields string, extra ...string) {
	fx.Helper()
	files := map[string][]byte{"package.json": packageJSON(id, fields), "index.js": []byte("// " + id)}
	for pair := range slices.Chunk(extra, 2) {
		files[pair[0]] = []byte(pair[1])
	}
	fx.must(fx.registry.Publish(files, releaseTime))
}

// publishServer publishes a package that has a program.
func (fx *fixture) publishServer(id, dependencies string) {
	fx.Helper()
	fx.publish(id, `"bin":"./index.js","dependencies":{`+dependencies+`}`)
}

func npmPackage(name, version string) stack.Package {
	return stack.Package{Source: stack.Source{Kind: "npm", Name: name}, Version: version}
}

// locked is the result of a resolve.
type locked struct {
	pin   lock.Pin
	files lock.Files
}

func (fx *fixture) tryResolve(request source.Request) (locked, error) {
	pin, files, err := fx.source().Resolve(fx.Context(), request)
	return locked{pin, files}, err
}

func (fx *fixture) resolve(wanted stack.Package, earlier ...lock.Files) locked {
	fx.Helper()
	result, err := fx.tryResolve(source.Request{Want: wanted, Earlier: earlier})
	fx.must(err)
	return result
}

// flatLock locks published packages side by side without starting npm. The first is the server.
func (fx *fixture) flatLock(ids ...string) locked {
	fx.Helper()
	s, t := fx.source(), pkglock.Tree{}
	for _, id := range ids {
		name, version, _ := pkgspec.CutSpec(id)
		m, err := s.manifest(fx.Context(), name, version)
		fx.must(err)
		t[pkglock.ChildKey(pkglock.RootKey, name)] = &pkglock.Entry{
			Version: version, Integrity: m.announcedDigest(), Bin: m.bins(name), Platforms: m.Platforms,
			Requirements: m.publishedRequirements(),
		}
	}
	return lockOf(fx.T, ids[0], t)
}

// lockOf adds the root project to a tree, and returns the pin and lock files for the server id.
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
	files, server := lock.Files{pkglock.FileName: data}, packages[pkglock.ChildKey(pkglock.RootKey, name)]
	return locked{
		lock.Pin{
			Source: sourcePrefix + name, Version: version, Digest: server.Integrity, Bins: server.Bin, Files: files.Digests(),
		},
		files,
	}
}

func (fx *fixture) install(l locked) (string, error) {
	dir := fx.TempDir()
	return dir, fx.source().Install(fx.Context(), l.pin, l.files, dir, nil)
}

func (fx *fixture) mustInstall(l locked) string {
	fx.Helper()
	dir, err := fx.install(l)
	fx.must(err)
	return dir
}

func (fx *fixture) wantPackages(l locked, ids string) {
	fx.Helper()
	packages, err := fx.source().Packages(l.pin, l.files)
	fx.must(err)
	var got []string
	for _, p := range packages {
		got = append(got, pkglock.Label(p))
	}
	if strings.Join(got, " ") != ids {
		fx.Fatalf("locked %v, want %s", got, ids)
	}
}

// wantInstalled checks which version is in a folder; "" means none.
func (fx *fixture) wantInstalled(dir, key, version string) {
	fx.Helper()
	data, _ := os.ReadFile(filepath.Join(dir, key, "package.json"))
	fields := lenient.DecodeOrZero[map[string]json.RawMessage](data)
	if got := lenient.DecodeOrZero[string](fields["version"]); got != version {
		fx.Errorf("%s holds version %q, want %q", key, got, version)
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
