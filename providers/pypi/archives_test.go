package pypi

import (
	"os"
	"slices"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/pypiindex"
)

func TestArchivesOfAPlatformAreEnoughToInstall(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0", "native"))
	for _, tags := range []string{
		"linux_x86_64.musllinux_1_2_x86_64", "linux_aarch64", "manylinux_2_17_s390x", "macosx_10_9_universal2",
		"win_amd64",
	} {
		fx.publish(edited(library("native", "1.0"), func(r *pypiindex.Release) { r.Tag = "py3-none-" + tags }))
	}
	l := fx.resolve(source.Request{Want: pypiPackage("app", "")})
	for platform, tags := range map[source.Platform]string{
		{OS: "linux", Arch: "amd64"}:   "linux_x86_64.musllinux_1_2_x86_64",
		{OS: "linux", Arch: "arm64"}:   "linux_aarch64",
		{OS: "darwin", Arch: "arm64"}:  "macosx_10_9_universal2",
		{OS: "windows", Arch: "arm64"}: "win_amd64",
	} {
		archives, err := fx.source().Archives(l.pin, l.files, []source.Platform{platform})
		fx.must(err)
		var names []string
		for _, archive := range archives {
			names = append(names, archive.Name)
		}
		want := []string{"app-1.0-py3-none-any.whl", "native-1.0-py3-none-" + tags + ".whl"}
		if !slices.Equal(names, want) {
			t.Errorf("%s has %q, want %q", platform, names, want)
		}
	}

	fx.must(os.RemoveAll(fx.cache))
	archives, err := fx.source().Archives(l.pin, l.files, []source.Platform{source.ThisPlatform()})
	fx.must(err)
	for _, archive := range archives {
		fx.must(archive.Fetch(t.Context()))
	}
	_, err = fx.tryInstall(fx.offline(), l)
	fx.must(err)
}
