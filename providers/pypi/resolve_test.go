package pypi

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/pypiindex"
)

func TestLockIsUniversalAndTheSameFromAnyIndex(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	releases := []pypiindex.Release{
		app("1.0", "Leaf_Lib>=1", "colour; sys_platform == 'win32'"),
		library("leaf_lib", "1.0"),
		{Name: "leaf_lib", Version: "1.0", SourceOnly: true},
		{Name: "leaf_lib", Version: "2.0", SourceOnly: true},
		edited(library("colour", "0.4"), forWindows),
	}
	fx.publish(releases...)
	l := fx.resolve(source.Request{})

	entry := func(name, version, requirement string) string {
		filename, hash := fx.index.Wheel(name, version)
		return fmt.Sprintf("\n# %s\n%s \\\n    --hash=sha256:%x\n", filename, requirement, hash)
	}
	wanted := "# Written by mcpm, format 1\n# python >= 3.10\n# script app = app:main\n" +
		entry("app", "1.0", "app==1.0") +
		entry("colour", "0.4", "colour==0.4 ; sys_platform == 'win32'") + entry("leaf-lib", "1.0", "leaf-lib==1.0")
	if l.text() != wanted {
		t.Errorf("the lock is\n%s\nwant\n%s", l.text(), wanted)
	}
	if !l.pin.Released.Equal(longAgo) || l.pin.Bins["app"] != "app/main" ||
		!fx.source().Fits(pypiPackage("app", "~=1.0"), l.pin) {
		t.Errorf("the pin is %+v", l.pin)
	}

	fx.index, fx.cache = fx.startIndex(pypiindex.Options{HTMLOnly: true}), t.TempDir()
	fx.env = append(fx.env, "UV_DEFAULT_INDEX="+fx.index.URL, "UV_RESOLUTION=lowest", "UV_NO_BINARY=1", "UV_PYTHON=3.99")
	fx.publish(releases...)
	other := fx.resolve(source.Request{})
	if other.text() != wanted || other.pin.Digest != l.pin.Digest || !other.pin.Released.IsZero() {
		t.Errorf("an index that serves only HTML gives %+v\n%s", other.pin, other.text())
	}
}

func TestChoiceOfVersion(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0"), app("1.10"), edited(app("1.11"), releasedYesterday), app("1.12"), app("2.0rc1"))
	fx.index.Yank("app", "1.12", "")
	for _, test := range []struct {
		request source.Request
		want    string
	}{
		{source.Request{}, "1.11"},
		{source.Request{Before: cutOff}, "1.10"},
		{source.Request{Want: pypiPackage("app", ">=1.11"), Before: cutOff}, "1.11"},
		{source.Request{Want: pypiPackage("app", "1.12")}, "1.12"},
		{source.Request{Want: pypiPackage("app", ">1.12")}, "2.0rc1"},
		{source.Request{Want: pypiPackage("app", ">=1.0a1")}, "2.0rc1"},
		{source.Request{Version: "1.0.0"}, "1.0"},
	} {
		if got := fx.resolve(test.request).pin.Version; got != test.want {
			t.Errorf("%+v gives %s, want %s", test.request, got, test.want)
		}
	}
	_, err := fx.tryResolve(source.Request{Want: pypiPackage("app", ">=3")})
	wantError(t, err, "no release of app>=3", "2.0rc1")
}

func TestBeforeIsAPreferenceThroughoutTheTree(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0", "aged<2", "young", "undated"),
		library("aged", "1.0"), library("aged", "1.1", "deep"), edited(library("aged", "1.2"), releasedYesterday),
		library("aged", "2.0"),
		library("deep", "1.0"), edited(library("deep", "1.1"), releasedYesterday),
		edited(library("young", "1.0"), releasedYesterday),
		library("undated", "1.0"), pypiindex.Release{Name: "undated", Version: "1.1"})
	fx.wantTree(fx.resolve(source.Request{Before: cutOff}), "aged 1.1, app 1.0, deep 1.0, undated 1.0, young 1.0")

	newest := fx.resolve(source.Request{})
	fx.wantTree(newest, "aged 1.2, app 1.0, undated 1.1, young 1.0")
	kept := fx.resolve(source.Request{Before: cutOff, Earlier: []lock.Files{newest.files}})
	if kept.text() != newest.text() {
		t.Errorf("pins that fit were moved:\n%s", kept.text())
	}
}

func TestEarlierPinsStay(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0", "leaf", "twig"), library("leaf", "1.0"), library("twig", "1.0"))
	first := fx.resolve(source.Request{})
	earlier := []lock.Files{first.files, {pkglock.FileName: []byte("unreadable")}}

	fx.publish(app("1.1", "leaf", "twig"), library("leaf", "1.1"), library("twig", "1.1"),
		edited(app("1.0"), forWindows), edited(library("leaf", "1.0"), forWindows))
	fx.index.Yank("twig", "1.0", "")
	if again := fx.resolve(source.Request{Earlier: earlier}); !again.pin.Equal(first.pin) {
		t.Errorf("the lock became\n%s", again.text())
	}

	overridden := pypiPackage("app", "")
	overridden.Overrides = map[string]string{"Leaf": "1.1"}
	second := fx.resolve(source.Request{Want: overridden, Earlier: earlier})
	fx.wantTree(second, "app 1.0, leaf 1.1, twig 1.0")
	if !fx.source().Fits(overridden, second.pin) || fx.source().Fits(pypiPackage("app", ""), second.pin) {
		t.Errorf("the pin has the overrides %v", second.pin.Overrides)
	}
	fx.wantTree(fx.resolve(source.Request{Earlier: []lock.Files{first.files, second.files}}),
		"app 1.0, leaf 1.1, twig 1.0")

	for _, name := range []string{"leaf", "app"} {
		fx.index.Tamper(name, "1.0")
		_, err := fx.tryResolve(source.Request{Earlier: earlier})
		wantDigestError(t, err, name)
	}
}

func TestLowestPythonIsRecorded(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	needsPython := func(python string) func(*pypiindex.Release) {
		return func(r *pypiindex.Release) { r.RequiresPython = python }
	}
	fx.publish(app("1.0", "leaf"), edited(app("2.0", "leaf"), needsPython(">=3.12")), app("3.0", "leaf>=2"),
		library("leaf", "1.0"), edited(library("leaf", "2.0"), needsPython(">=3.99")))

	for version, lowest := range map[string]string{"1.0": "3.10", "2.0": "3.12", "3.0": "3.99"} {
		if l := fx.resolve(source.Request{Version: version}); !strings.Contains(l.text(), "# python >= "+lowest+"\n") {
			t.Errorf("app %s is not locked for Python %s:\n%s", version, lowest, l.text())
		}
	}
	fx.wantTree(fx.resolve(source.Request{Version: "1.0"}), "app 1.0, leaf 1.0, leaf 2.0")
	_, err := fx.tryInstall(fx.source(), fx.resolve(source.Request{Version: "3.0"}))
	wantError(t, err, "needs Python 3.99 or newer")
}

func TestWhatCannotBeLocked(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	elsewhere := fx.startIndex(pypiindex.Options{})
	fx.publish(app("1.0", "built"), app("2.0", "leaf @ "+elsewhere.URL+"/leaf-1.0-py3-none-any.whl"),
		app("3.0", "leaf @ git+"+elsewhere.URL+"/leaf.git"), app("4.0", "leaf @ file://"+fx.home), app("5.0", "absent"),
		library("leaf", "1.0"), pypiindex.Release{Name: "built", Version: "1.0", SourceOnly: true})
	for _, test := range []struct{ name, version, want string }{
		{"app", "1.0", "built==1.0 has no usable wheels"},
		{"app", "2.0", "as a URL dependency"},
		{"app", "3.0", "as a URL dependency"},
		{"app", "4.0", "as a URL dependency"},
		{"app", "5.0", "absent was not found"},
		{"app[fast]", "", "no extra named fast"},
		{"built", "", "no wheel of built"},
		{"leaf", "", "no console script"},
		{"absent", "", "no index has a package named absent"},
	} {
		_, err := fx.tryResolve(source.Request{Want: pypiPackage(test.name, test.version)})
		wantError(t, err, test.want)
	}
	if requests := elsewhere.Requests(); len(requests) > 0 {
		t.Errorf("a dependency's address was asked for: %v", requests)
	}

	_, _, err := fx.offline().Resolve(t.Context(), source.Request{Want: pypiPackage("app", "")})
	if !errors.Is(err, source.ErrOffline) {
		t.Errorf("offline: got %v, want ErrOffline", err)
	}
	fx.index.SetDown(true)
	if _, err := fx.tryResolve(source.Request{}); !errors.Is(err, source.ErrUnavailable) {
		t.Errorf("in an outage: got %v, want ErrUnavailable", err)
	}
}

func TestAddedWheelDoesNotCountAsRepublished(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0", "leaf"), library("leaf", "1.0"))
	first := fx.resolve(source.Request{})
	fx.publish(edited(app("1.0", "leaf"), forWindows))
	if got := fx.source().Republished(first.files, fx.resolve(source.Request{}).files); got != nil {
		t.Errorf("an added wheel: Republished = %v, want nothing", got)
	}
	fx.publish(edited(library("leaf", "1.0"), func(r *pypiindex.Release) { r.Summary = "other bytes" }))
	if got := fx.source().Republished(first.files, fx.resolve(source.Request{}).files); len(got) != 1 ||
		!strings.HasPrefix(got[0].Package, "leaf") {
		t.Errorf("a replaced wheel: Republished = %v, want only leaf", got)
	}
}
