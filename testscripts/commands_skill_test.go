package testscripts

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/testscripts/ociregistry"
	"mcpm/testscripts/sigstore"
)

// startGitHost is the script command "githost", which serves the repositories in $WORK/host at $GIT. One whose name
// starts with "private" needs the password "sesame". $WORK/logins gets a line for each password that is sent.
func startGitHost(ts *testscript.TestScript, _ []string) {
	logins, err := os.Create(ts.MkAbs(filepath.Join(ts.Getenv("WORK"), "logins")))
	ts.Check(err)
	backend := &cgi.Handler{
		Path: filepath.Join(bin, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Join(ts.Getenv("WORK"), "host")},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sent := r.Header.Get("Authorization"); sent != "" {
			fmt.Fprintln(logins, sent)
		}
		if _, password, _ := r.BasicAuth(); strings.HasPrefix(r.URL.Path, "/private") && password != "sesame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	ts.Defer(func() {
		server.Close()
		logins.Close()
	})
	ts.Setenv("GIT", server.URL)
}

// publishSkill is the script command "skill npm|oci NAME VERSION FOLDER", which releases a folder. Its options are age
// and by.
func publishSkill(ts *testscript.TestScript, args []string) {
	o, name, version, dir := parseOptions(args[4:]), args[1], args[2], ts.MkAbs(args[3])
	top := map[string]string{"npm": "package/"}[args[0]]
	var entries []ociregistry.Entry
	ts.Check(fs.WalkDir(os.DirFS(dir), ".", func(path string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() {
			return err
		}
		info, err := found.Info()
		entry := ociregistry.File(top+path, ts.ReadFile(filepath.Join(dir, path)))
		entry.Header.Mode = int64(info.Mode().Perm())
		entries = append(entries, entry)
		return err
	}))
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	_, err := compressor.Write(ociregistry.Archive(entries...))
	ts.Check(errors.Join(err, compressor.Close()))
	if args[0] == "oci" {
		images := servicesOf(ts).images
		digest := images.Push(name, version, ociregistry.Image{Layers: [][]byte{archive.Bytes()}, OnlyLayers: true})
		ts.Setenv("DIGEST", digest)
		raw, _ := hex.DecodeString(strings.TrimPrefix(digest, "sha256:"))
		if bundle := o.bundle(ts, sigstore.Statement{Name: name, Algorithm: "sha256", Digest: raw}); bundle != nil {
			images.Attach(name, digest, bundle)
		}
		return
	}
	npm, manifest := servicesOf(ts).npm, fmt.Appendf(nil, `{"name":%q,"version":%q}`, name, version)
	ts.Check(npm.PublishTarball(manifest, archive.Bytes(), o.releaseTime(ts)))
	subject := sigstore.Statement{
		Name: "pkg:npm/" + name + "@" + version, Algorithm: "sha512", Digest: npm.Digest(name, version),
	}
	if bundle := o.bundle(ts, subject); bundle != nil {
		npm.Attest(name, version, bundle)
	}
}
