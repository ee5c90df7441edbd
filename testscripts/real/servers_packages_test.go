//go:build real && linux

package real

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/providers/disk"
	"mcpm/providers/npm"
	"mcpm/providers/source"
	"mcpm/spec/stack"
	"mcpm/testscripts/npmregistry"
)

// recordPackages returns a folder with the registry's answers about a row's packages, which later runs reuse. It asks
// through the npm provider, because "mcpm lock" would also start the server, and this process has a network.
func recordPackages(t *testing.T, row serverRow) string {
	packageSource, version := row.packageAndVersion()
	name, fromNpm := strings.CutPrefix(packageSource, "npm:")
	if !fromNpm {
		return ""
	}
	recording := filepath.Join(makeVariable(t, "MCPM_TEST_RECORDINGS"), strings.ReplaceAll(name, "/", "+")+"@"+version)
	if disk.Exists(recording) {
		return recording
	}
	registry, err := exec.Command("npm", "config", "get", "registry").Output()
	must(t, err)
	partial := recording + ".partial"
	must(t, os.MkdirAll(partial, 0o755))
	recorder := httptest.NewServer(npmregistry.Recording(partial).From(strings.TrimSpace(string(registry))))
	defer recorder.Close()

	provider := npm.New(npm.Options{
		CacheDir: t.TempDir(),
		Environ:  []string{"HOME=" + t.TempDir(), "PATH=" + bin, "npm_config_registry=" + recorder.URL},
	})
	want := stack.Package{Source: stack.Source{Kind: "npm", Name: name}, Version: version}
	pin, files, err := provider.Resolve(t.Context(), source.Request{Want: want})
	must(t, err)
	must(t, provider.Install(t.Context(), pin, files, t.TempDir(), func(int, int) {}))
	// A mirror may have no provenance, which mcpm only warns about.
	_, _ = provider.SigstoreBundles(t.Context(), pin, files)
	must(t, os.Rename(partial, recording))
	return recording
}

// makeVariable returns an environment variable that the Makefile sets.
func makeVariable(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf(`%s is not set; run "make test-servers"`, name)
	}
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
