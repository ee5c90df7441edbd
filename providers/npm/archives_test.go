package npm

import (
	"strings"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/npmregistry"
)

func TestArchivesDependOnThePlatform(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publish("mac@1.0.0", `"os": ["darwin"], "cpu": ["arm64"]`)
	fx.publish("musl@1.0.0", `"os": ["linux"], "cpu": ["x64"], "libc": ["musl"]`)
	fx.publish("posix@1.0.0", `"os": ["!win32"]`)
	fx.publish("app@1.0.0", `"bin": "index.js", "optionalDependencies": {"mac": "1", "musl": "1", "posix": "1"}`)
	l := fx.resolve(npmPackage("app", ""))
	for platform, want := range map[source.Platform]string{
		{OS: "linux", Arch: "amd64"}:   "app@1.0.0 musl@1.0.0 posix@1.0.0",
		{OS: "darwin", Arch: "arm64"}:  "app@1.0.0 mac@1.0.0 posix@1.0.0",
		{OS: "windows", Arch: "amd64"}: "app@1.0.0",
	} {
		archives, err := fx.source().Archives(l.pin, l.files, []source.Platform{platform})
		fx.must(err)
		var names []string
		for _, archive := range archives {
			names = append(names, archive.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s has %s, want %s", platform, got, want)
		}
	}
}
