package pkgspec

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRangesAgreeWithNPM(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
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
	must(err)
	program, err := exec.LookPath("npm")
	must(err)
	if target, _ := filepath.EvalSymlinks(program); filepath.Ext(target) != ".js" {
		t.Skip("npm is behind a wrapper, so its semver cannot be found")
	}
	node := exec.CommandContext(t.Context(), "node", "-e", script, program)
	node.Stdin, node.Env = bytes.NewReader(input), []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	output, err := node.Output()
	must(err)
	var expected [][]bool
	must(json.Unmarshal(output, &expected))
	for i, text := range ranges {
		for j, version := range versions {
			if got := Allows(text, version); got != expected[i][j] {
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
		a, _ := ParseRange(pair[0])
		b, _ := ParseRange(pair[1])
		if a.Overlaps(b) != expected || b.Overlaps(a) != expected {
			t.Errorf("%q: want %t", pair, expected)
		}
	}
}

func FuzzRanges(f *testing.F) {
	f.Add("^1.2.3-a || 2.x - 3 || ~> 4", ">=1 <2.0.0", "1.5.0")
	f.Fuzz(func(t *testing.T, a, b, version string) {
		first, isFirst := ParseRange(a)
		second, isSecond := ParseRange(b)
		v, isVersion := ParseVersion(version)
		if !isFirst || !isSecond || !isVersion {
			return
		}
		overlap := first.Overlaps(second)
		if overlap != second.Overlaps(first) || !overlap && first.Contains(v) && second.Contains(v) {
			t.Fatalf("%q and %q, with %s: overlap is %v", a, b, v, overlap)
		}
	})
}
