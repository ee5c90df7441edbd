//go:build unix

package npm

import (
	"os"
	"path/filepath"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/npmregistry"
)

// The stand-in registry cannot hide the dependencies of a bundled package, which npm reads from the tarball.
func TestBundledPackageReachesNeitherGitNorAnotherHost(t *testing.T) {
	withEachNPM(t, func(fx *fixture) {
		elsewhere := npmregistry.Start(npmregistry.Options{})
		defer elsewhere.Close()
		marker := filepath.Join(fx.TempDir(), "git-ran")
		git := fx.write(filepath.Join(fx.TempDir(), "git"), "#!/bin/sh\n: >"+marker+"\n")
		fx.path = filepath.Dir(git) + string(filepath.ListSeparator) + fx.path
		local := filepath.Dir(fx.write(filepath.Join(fx.TempDir(), "package.json"),
			`{"name":"x","version":"1.0.0","scripts":{"prepare":": >`+marker+`"}}`))

		for _, spec := range []string{"git+" + elsewhere.URL + "/x.git", elsewhere.URL + "/x.tgz", "file:" + local} {
			fx.publish("server@1.0.0", `"bin":"index.js","dependencies":{"inner":"1"},"bundleDependencies":["inner"]`,
				"node_modules/inner/package.json", `{"name":"inner","version":"1.0.0","dependencies":{"x":"`+spec+`"}}`)
			_, err := fx.tryResolve(source.Request{Want: npmPackage("server", "")})
			wantError(fx, err, "version of the server")
		}
		if _, err := os.Stat(marker); err == nil || len(elsewhere.Requests()) > 0 {
			fx.Errorf("git or a script ran (%t), or another host was asked for %v", err == nil, elsewhere.Requests())
		}
	})
}
