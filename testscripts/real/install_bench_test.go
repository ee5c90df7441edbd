//go:build real

package real

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpm/providers/disk"
	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/scratch"
)

// Both sides start with no cache and nothing installed, and fetch the same packages from a loopback registry.
// mcpm's time covers a whole apply, including its requests to the registry and to OSV. npm skips its audit and
// install scripts.
func BenchmarkColdInstall(b *testing.B) {
	packages := mirrorOfFilesServer(b)
	m := scratch.New(b, bin)
	m.Env = append(m.Env, "npm_config_registry="+packages.URL, "npm_config_update_notifier=false", "NO_PROXY=127.0.0.1")
	m.Write("project/stack.hcl", `stack "demo" {}`+"\n"+`client "cursor" {}`+filesServer)
	m.Mcpm("lock")
	m.Write("project/package.json", `{"dependencies": {"`+filesPackage+`": "`+filesVersion+`"}}`)
	// npm's lock file has each tarball's URL, so "npm ci" requests nothing but tarballs.
	timeToExit(b, m, "npm", "install", "--package-lock-only", "--no-audit")()

	cold := func(installed string, install func() time.Duration, leftBehind ...string) func() time.Duration {
		return func() time.Duration {
			for _, name := range leftBehind {
				if err := disk.RemoveTree(filepath.Join(m.Home, name)); err != nil {
					b.Fatal(err)
				}
			}
			elapsed := install()
			found, _ := filepath.Glob(filepath.Join(m.Home, installed, "node_modules/express/package.json"))
			if len(found) != 1 {
				b.Fatalf("%s lacks a dependency", installed)
			}
			return elapsed
		}
	}
	sideBySide(b, "npm-ci",
		cold(".local/share/mcpm/store/*/tree", timeToExit(b, m, "mcpm", "apply", "--frozen", "--auto-approve"), ".local",
			"project/.cursor"),
		cold("project", timeToExit(b, m, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"), ".npm",
			"project/node_modules"))
}

// mirrorOfFilesServer returns a registry with the real tarballs of the filesystem server and its dependencies.
func mirrorOfFilesServer(b *testing.B) *npmregistry.Registry {
	m := onlineMachine(b)
	m.Write("project/stack.hcl", `stack "demo" {}`+filesServer)
	m.Mcpm("apply", "--auto-approve")
	mirror := npmregistry.Start(npmregistry.Options{})
	b.Cleanup(mirror.Close)
	tarballs, _ := filepath.Glob(filepath.Join(m.Home, ".local/share/mcpm/cache/npm/tarballs/*.tgz"))
	for _, path := range tarballs {
		tarball, err := os.ReadFile(path)
		if err == nil {
			err = mirror.PublishTarball(packageJSONOf(b, tarball), tarball, time.Unix(1, 0))
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	return mirror
}

func packageJSONOf(b *testing.B, tarball []byte) json.RawMessage {
	decompressed, err := gzip.NewReader(bytes.NewReader(tarball))
	for archive := tar.NewReader(decompressed); err == nil; {
		var header *tar.Header
		header, err = archive.Next()
		if err != nil {
			break
		}
		if _, inside, _ := strings.Cut(header.Name, "/"); inside == "package.json" {
			data, _ := io.ReadAll(archive) // Publishing rejects a truncated file.
			return data
		}
	}
	b.Fatal(err)
	return nil
}
