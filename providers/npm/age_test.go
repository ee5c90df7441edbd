package npm

import (
	"encoding/json"
	"testing"
	"time"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

var cutOff = releaseTime.Add(time.Hour).Truncate(time.Second)

func TestPickFavoursOldReleases(t *testing.T) {
	const old, fresh = "2026-01-01T00:00:00Z", "2026-06-01T00:00:00Z"
	p := &packument{
		Tags:     map[string]string{"latest": "1.3.0", "next": "2.0.0-rc.2", "first": "0.1.0"},
		Versions: map[string]*manifest{},
		Times: map[string]string{
			"0.1.0": fresh, "1.0.0": old, "1.1.0": old, "1.2.0": "", "1.3.0": fresh, "1.4.0": fresh,
			"2.0.0-rc.1": old, "2.0.0-rc.2": fresh, "3.0.0": old,
		},
	}
	for version := range p.Times {
		p.Versions[version] = &manifest{}
	}
	p.Versions["1.1.0"].Deprecated = json.RawMessage("true")
	for wanted, version := range map[string]string{
		"": "1.0.0", "*": "1.0.0", "^1.1": "1.1.0", "^1.2": "1.4.0", "1.3.0": "1.3.0", "next": "2.0.0-rc.1",
		"first": "0.1.0", "^3": "3.0.0",
	} {
		if got, _ := p.preferOlderThan(cutOff).pick(wanted); got != version {
			t.Errorf("%q: got %s, want %s", wanted, got, version)
		}
	}
	if got, _ := p.preferOlderThan(cutOff.AddDate(-1, 0, 0)).pick("^1"); got != "1.3.0" {
		t.Errorf("with nothing old: got %s, want the latest", got)
	}
}

func TestBeforeCoversTheWholeTree(t *testing.T) {
	withEachNPM(t, func(fx *fixture) {
		const fields = `"bin":"index.js","optionalDependencies":{"optional":"^1.1"},` +
			`"dependencies":{"aged":"^1","any":"*","deprecated":"^1","needed":"^1.1","tagged":"latest","undated":"^1"}`
		publishAt := func(id, fields string, released time.Time) {
			fx.must(fx.registry.Publish(map[string][]byte{"package.json": packageJSON(id, fields)}, released))
		}
		for _, name := range []string{"aged", "any", "deprecated", "needed", "optional", "tagged", "undated"} {
			publishAt(name+"@1.0.0", "", releaseTime)
			publishAt(name+"@1.1.0", "", cutOff)
		}
		publishAt("undated@1.1.0", "", time.Time{})
		fx.registry.Deprecate("deprecated", "1.0.0", "old")
		publishAt("server@1.0.0", fields, releaseTime)
		publishAt("server@1.1.0", fields, cutOff.AddDate(100, 0, 0))

		request := source.Request{Want: npmPackage("server", "^1"), Before: cutOff}
		aged, err := fx.tryResolve(request)
		fx.must(err)
		fx.wantPackages(aged,
			"aged@1.0.0 any@1.0.0 deprecated@1.0.0 needed@1.1.0 optional@1.1.0 server@1.0.0 tagged@1.0.0 undated@1.0.0")

		newest := fx.resolve(request.Want)
		request.Earlier = []lock.Files{newest.files}
		kept, err := fx.tryResolve(request)
		fx.must(err)
		fx.wantPackages(kept,
			"aged@1.1.0 any@1.1.0 deprecated@1.1.0 needed@1.1.0 optional@1.1.0 server@1.1.0 tagged@1.1.0 undated@1.1.0")
	})
}
