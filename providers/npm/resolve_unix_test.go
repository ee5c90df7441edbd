//go:build unix

package npm

import (
	"os"
	"path/filepath"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/npmregistry"
)

// The gateway cannot hide the dependencies of a bundled package, which npm reads from the tarball.
func TestBundledPackageReachesNeitherGitNorAnotherHost(t *testing.T) {
	withEachNPM(t, func(w *fixture) {
		elsewhere := npmregistry.Start(npmregistry.Options{})
		defer elsewhere.Close()
		marker := filepath.Join(w.TempDir(), "git-ran")
		git := w.write(filepath.Join(w.TempDir(), "git"), "#!/bin/sh\n: >"+marker+"\n")
		w.path = filepath.Dir(git) + string(filepath.ListSeparator) + w.path
		local := filepath.Dir(w.write(filepath.Join(w.TempDir(), "package.json"),
			`{"name":"x","version":"1.0.0","scripts":{"prepare":": >`+marker+`"}}`))

		for _, spec := range []string{"git+" + elsewhere.URL + "/x.git", elsewhere.URL + "/x.tgz", "file:" + local} {
			w.publish("server@1.0.0", `"bin":"index.js","dependencies":{"inner":"1"},"bundleDependencies":["inner"]`,
				"node_modules/inner/package.json", `{"name":"inner","version":"1.0.0","dependencies":{"x":"`+spec+`"}}`)
			_, err := w.try(source.Request{Want: want("server", "")})
			wantError(w, err, "version of the server")
		}
		if _, err := os.Stat(marker); err == nil || len(elsewhere.Requests()) > 0 {
			w.Errorf("git or a script ran (%t), or another host was asked for %v", err == nil, elsewhere.Requests())
		}
	})
}
