package npm

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/spec/lock"
	fake "mcpm/testscripts/registry"
)

func TestRangesAgreeWithNPM(t *testing.T) {
	w := newWorld(t, fake.Options{})
	operands := strings.Fields(
		"* 0 1 0.0 0.1 1.2 1.x 1.2.X 0.0.0 0.0.3 0.1.2 1.2.3 v1.2.3 1.2.3+build 1.2.3-beta.2 0.0.3-rc")
	var ranges []string
	for _, operand := range operands {
		for _, operator := range []string{"", "=", "^", "~", "~>", "<", "<=", ">", ">=", ">= "} {
			ranges = append(ranges, operator+operand, operator+operand+" <=1.2.3", ">0.1.2 "+operator+operand+" || 2")
		}
		ranges = append(ranges, operand+" - 1.2", "0.1 - "+operand)
	}
	versions := strings.Fields("0.0.0 0.0.3-rc 0.0.3 0.0.4 0.1.0 0.1.2 0.2.0 1.0.0-a 1.0.0 1.2.0 1.2.3-beta.1 " +
		"1.2.3-beta.10 1.2.3 1.2.4-a 1.2.4 1.3.0 2.0.0-0 2.0.0")

	const script = `const semver = require('module').createRequire(fs.realpathSync(process.argv[1]))('semver')
		const [ranges, versions] = JSON.parse(fs.readFileSync(0))
		console.log(JSON.stringify(ranges.map(r => versions.map(v => semver.satisfies(v, r)))))`
	input, err := json.Marshal([][]string{ranges, versions})
	w.must(err)
	program, err := environ(w.environ()).findNPM()
	w.must(err)
	if target, _ := filepath.EvalSymlinks(program); filepath.Ext(target) != ".js" {
		t.Skip("npm is behind a wrapper, so its semver cannot be found")
	}
	node := exec.CommandContext(t.Context(), "node", "-e", script, program)
	node.Stdin, node.Env = bytes.NewReader(input), w.environ()
	output, err := node.Output()
	w.must(err)
	var expected [][]bool
	w.must(json.Unmarshal(output, &expected))
	for i, text := range ranges {
		for j, version := range versions {
			if got := allows(text, version); got != expected[i][j] {
				t.Errorf("%q allows %s: got %t, unlike npm", text, version, got)
			}
		}
	}
}

func TestOverlaps(t *testing.T) {
	for pair, expected := range map[[2]string]bool{
		{"^1", "1.5.0"}: true, {"^1", "^2"}: false, {"<=1.0.0", ">=1.0.0"}: true, {"<1.0.0", ">=1.0.0"}: false,
		{"1 || 3", ">2"}: true, {"*", "0.0.1"}: true,
	} {
		a, _ := parseRange(pair[0])
		b, _ := parseRange(pair[1])
		if a.overlaps(b) != expected || b.overlaps(a) != expected {
			t.Errorf("%q: want %t", pair, expected)
		}
	}
}

func TestPick(t *testing.T) {
	deprecated := &manifest{Deprecated: json.RawMessage(`"no"`)}
	p := packument{
		Tags: map[string]string{"latest": "1.1.0", "next": "3.0.0-rc"},
		Versions: map[string]*manifest{
			"1.0.0": {}, "1.1.0": {}, "1.2.0": {}, "2.0.0": {}, "2.1.0": deprecated, "3.0.0-rc": {},
		},
	}
	for wanted, expected := range map[string]string{
		"": "1.1.0", "^1": "1.1.0", ">1.1": "2.0.0", "~2.1": "2.1.0", "next": "3.0.0-rc", "3": "", "beta": "",
	} {
		if got, _ := p.pick(wanted); got != expected {
			t.Errorf("%q picks %q, want %q", wanted, got, expected)
		}
	}
}

func TestFits(t *testing.T) {
	s, pin := New(Options{}), lock.Pin{Source: "npm:a", Version: "1.2.3-rc", Tag: "next"}
	for version, expected := range map[string]bool{
		"": true, "next": true, "latest": false, "^1.2.3-a": true, "^1": false, "1.2.3-rc": true,
	} {
		if got := s.Fits(want("a", version), pin); got != expected {
			t.Errorf("%q: got %t", version, got)
		}
	}
	overridden := want("a", "")
	overridden.Overrides = map[string]string{"b": "1"}
	if s.Fits(want("b", ""), pin) || s.Fits(overridden, pin) {
		t.Error("the pin fits another source or other overrides")
	}
}

func TestCheckPackage(t *testing.T) {
	sound := want("@scope/Name.js", ">=1.2 <2 || 3.x")
	sound.Overrides = map[string]string{"a": "1.0.0", "@b/c@^1": "^2"}
	if err := CheckPackage(sound); err != nil {
		t.Error(err)
	}
	for _, name := range []string{
		"", "-g", ".a", "_a", "a/b", "@a", "@a/", "@a/b/c", "@a/..", "a b", "a.tgz", "github:a/b", "node_modules",
		strings.Repeat("a", 215),
	} {
		wantError(t, CheckPackage(want(name, "")), "does not name an npm package")
	}
	wantError(t, CheckPackage(want("@a/b@1.2", "")), `source = "npm:@a/b" and version = "1.2"`)
	for _, spec := range []string{
		"-1", "--tag=x", " ", "a/b", "file:x", "npm:a@1", "http://x", ".", "x.tgz", "1.0.0-a.tgz", "!=1", "1,2", "1 ||",
		"01", "1.x.3", "^", "$a",
	} {
		wantError(t, CheckPackage(want("a", spec)), "The version is not")
		sound.Overrides = map[string]string{"a": spec}
		wantError(t, CheckPackage(sound), `The override for "a"`)
		sound.Overrides = map[string]string{"a@" + spec: "1"}
		wantError(t, CheckPackage(sound), "A key of overrides")
	}
}
