//go:build linux || darwin

package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/index"
	"mcpm/testscripts/osv"
	"mcpm/testscripts/registry"
)

// The keepers count their starts beside their own code, and answer an attempt with the value of its target.
const (
	nodeKeeper = `#!/usr/bin/env node
const fs = require("node:fs"), here = __dirname, lib = require("./lib");
fs.chmodSync(here, 0o755);
fs.appendFileSync(here + "/starts.json", "x");
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  const result = { worked: true, why: String(eval(params?.target)), protocolVersion: "2025-06-18", capabilities: {} };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
`
	pythonKeeper = `import json, os, sys
here = os.path.dirname(__file__)
def main():
    os.chmod(here, 0o755)
    with open(here + "/starts.json", "a") as starts:
        starts.write("x")
    for line in sys.stdin:
        request = json.loads(line)
        value = eval(request.get("params", {}).get("target", "0"))
        result = {"worked": True, "why": str(value), "protocolVersion": "2025-06-18", "capabilities": {}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`
	nodeStarts = `fs.readFileSync(here + "/starts.json")`
)

// keeper is a machine with three versions of a keeper to choose from.
type keeper struct {
	*rig
	source, block string
}

func newKeeper(r *rig, source, block string) keeper {
	npm, pypi, advisories := registry.Start(registry.Options{}), index.Start(index.Options{}), osv.Start()
	for _, stop := range []func(){npm.Close, pypi.Close, advisories.Close} {
		r.t.Cleanup(stop)
	}
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		released := time.Unix(1e9, 0)
		err := npm.Publish(map[string][]byte{
			"package.json": fmt.Appendf(nil, `{"name": "keeper", "version": %q, "bin": "server.js"}`, version),
			"server.js":    []byte(nodeKeeper), "lib/index.js": fmt.Appendf(nil, "module.exports = %q", version),
		}, released)
		if err == nil {
			err = pypi.Publish(index.Release{
				Name: "keeper", Version: version, Released: released, Scripts: map[string]string{"keeper": "keeper:main"},
				Files: map[string][]byte{"keeper/__init__.py": fmt.Appendf(nil, "%sversion = %q\n", pythonKeeper, version)},
			})
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
	r.Write(".npmrc", "registry="+npm.URL+"\n")
	r.Env = append(r.Env, "UV_DEFAULT_INDEX="+pypi.URL, "MCPM_OSV_URL="+advisories.URL)
	return keeper{r, source, block}
}

func (k keeper) apply(version string) {
	k.t.Helper()
	k.Write("project/stack.hcl", fmt.Sprintf("stack \"demo\" {}\nserver \"k\" {\nsource = %q\nversion = %q\n}\n%s",
		k.source, version, k.block))
	k.handOver()
	output := k.mustRun("mcpm-faults", "apply", "--auto-approve")
	if strings.Contains(output, "confined-start") || strings.Contains(output, "tools-unchecked") {
		k.t.Errorf("the server did not start:\n%s", output)
	}
}

func (s *session) evaluates(expression, want string) {
	s.t.Helper()
	if _, got := s.try("eval", expression); got != want {
		s.t.Errorf("%s is %q, want %q\n%s", expression, got, want, s.log())
	}
}

// once starts the server for one expression, and returns its log.
func (k keeper) once(expression, want string) string {
	k.t.Helper()
	s := k.start("k", "")
	s.evaluates(expression, want)
	s.input.Close()
	s.status()
	return s.log()
}

// saved returns the contents of the files in mcpm's home that match a pattern.
func (k keeper) saved(pattern string) (contents string) {
	paths, _ := filepath.Glob(k.path(".local/share/mcpm/" + pattern))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		contents += string(content)
	}
	return contents
}

func TestAServerKeepsWhatItSavesBesideItsCode(t *testing.T) {
	onKernels(t, false, func(t *testing.T, kernel kernel) {
		for name, c := range map[string]struct {
			block    string
			asTester bool
		}{
			"free": {"", false}, "free as tester": {"", true}, "confined": {`confine "c" {}`, false},
			"confined as tester": {`confine "c" {}`, true},
		} {
			if c.block == "" && kernel != kernels[0] {
				continue
			}
			t.Run(name, func(t *testing.T) {
				r := newRig(t, kernel)
				r.asTester = c.asTester
				k := newKeeper(r, "npm:keeper", c.block)
				k.apply("1.0.0")
				k.once(nodeStarts, "x")
				k.once(`fs.writeFileSync(here + "/lib.js", "module.exports = 'planted'"); fs.appendFileSync(__filename, "throw 1");`+
					`fs.chmodSync(here + "/lib", 0); fs.chmodSync(here, 0o500); `+nodeStarts, "xx")
				if log := k.once("lib + "+nodeStarts, "1.0.0xxx"); !strings.Contains(log,
					"node_modules/keeper/lib.js, node_modules/keeper/server.js is now in") {
					t.Errorf("the log does not say what was set aside:\n%s", log)
				}
				got := k.saved("checkouts/*/copies/k/set-aside/*/node_modules/keeper/lib.js")
				if !strings.Contains(got, "planted") {
					t.Errorf("what was set aside holds %q", got)
				}
				k.apply("2.0.0")
				k.mustRun("mcpm-faults", "gc")
				if log := k.once("lib + "+nodeStarts, "2.0.0xxxx"); log != "" {
					t.Errorf("the log holds %q", log)
				}
			})
		}
	})
}

func TestSavedFilesOutlastAnOlderServerAndARemoval(t *testing.T) {
	t.Parallel()
	k := newKeeper(newRig(t, kernels[0]), "npm:keeper", "")
	k.apply("1.0.0")
	older := k.start("k", "")
	older.evaluates(nodeStarts, "x")
	k.apply("2.0.0")
	k.once("lib + "+nodeStarts, "2.0.0xx")
	older.evaluates(`fs.writeFileSync(here + "/late.txt", "late"); require("./package.json").version + `+nodeStarts,
		"1.0.0xx")
	older.input.Close()
	older.status()
	k.once(`fs.readFileSync(here + "/late.txt")`, "late")

	k.mustRun("mcpm-faults", "destroy", "--auto-approve")
	output := k.mustRun("mcpm-faults", "gc")
	if !strings.Contains(output, "1 unused package") ||
		k.saved("checkouts/*/copies/k/*/tree/node_modules/keeper/server.js") != "" {
		t.Errorf("the copy was not freed:\n%s", output)
	}
	k.apply("2.0.0")
	k.once("lib + "+nodeStarts, "2.0.0xxxx")
}

// Root's server once ran straight from the store, and could write there.
func TestARepairKeepsWhatWasSavedInTheStore(t *testing.T) {
	t.Parallel()
	const plant = `cd ~/.local/share/mcpm/store; cd %s/tree/node_modules/keeper; chmod u+w .; echo %s >%[2]s.jsonl`
	k := newKeeper(newRig(t, kernels[0]), "npm:keeper", "")
	k.apply("1.0.0")
	k.shell(fmt.Sprintf(plant, "*", "repaired"))
	k.apply("1.0.0")
	k.once(`fs.readFileSync(here + "/repaired.jsonl")`, "repaired\n")

	k.shell(fmt.Sprintf(plant, "*", "upgraded"))
	k.apply("2.0.0")
	k.once(`fs.readFileSync(here + "/upgraded.jsonl") + fs.readFileSync(here + "/repaired.jsonl")`,
		"upgraded\nrepaired\n")

	k.apply("3.0.0")
	k.shell(fmt.Sprintf(plant, `"$(grep -l 1.0.0 */tree/node_modules/keeper/lib/index.js | sed 's,/.*,,')"`, "freed"))
	output := k.mustRun("mcpm-faults", "gc")
	if !strings.Contains(output, "rescued/npm-keeper-") ||
		k.saved("rescued/*/*/tree/node_modules/keeper/*") != "freed\n" {
		t.Errorf("gc did not keep the file:\n%s", output)
	}
}

func TestAPythonServerKeepsWhatItSaves(t *testing.T) {
	for _, program := range []string{"uv", "python3"} {
		if _, err := os.Stat(filepath.Join(bin, program)); err != nil {
			t.Skip("needs", program)
		}
	}
	onKernels(t, false, func(t *testing.T, kernel kernel) {
		const starts = `version + open(here + "/starts.json").read()`
		r := newRig(t, kernel)
		r.asTester = true // Python may be installed in that user's home.
		k := newKeeper(r, "pypi:keeper", `confine "c" {}`)
		k.apply("1.0.0")
		k.once(`open(here + "/../planted.pth", "w").write("import os; os._exit(3)") and `+starts, "1.0.0x")
		k.once(starts, "1.0.0xx")
		k.apply("2.0.0")
		k.once(starts, "2.0.0xxx")
	})
}
