//go:build linux || darwin

package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/npmregistry"
	"mcpm/testscripts/osv"
	"mcpm/testscripts/pypiindex"
)

// These servers count their starts in a file beside their own code. They evaluate a request's target as an
// expression, and reply with its value.
const (
	nodeSavingServer = `#!/usr/bin/env node
const fs = require("node:fs"), here = __dirname, lib = require("./lib");
fs.chmodSync(here, 0o755);
fs.appendFileSync(here + "/starts.json", "x");
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "wait") return;
  const result = { worked: true, why: String(eval(params?.target)), protocolVersion: "2025-06-18", capabilities: {} };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});
`
	pythonSavingServer = `import json, os, sys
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

// savingMachine is a machine whose registries have three versions of a server that saves files beside its code.
type savingMachine struct {
	*sandboxMachine
	source, block string
}

func newSavingMachine(m *sandboxMachine, source, block string) savingMachine {
	npm, pypi, advisories := npmregistry.Start(npmregistry.Options{}), pypiindex.Start(pypiindex.Options{}), osv.Start()
	for _, stop := range []func(){npm.Close, pypi.Close, advisories.Close} {
		m.t.Cleanup(stop)
	}
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		released := time.Unix(1e9, 0)
		err := npm.Publish(map[string][]byte{
			"package.json": fmt.Appendf(nil, `{"name": "saver", "version": %q, "bin": "server.js"}`, version),
			"server.js":    []byte(nodeSavingServer), "lib/index.js": fmt.Appendf(nil, "module.exports = %q", version),
		}, released)
		if err == nil {
			err = pypi.Publish(pypiindex.Release{
				Name: "saver", Version: version, Released: released, Scripts: map[string]string{"saver": "saver:main"},
				Files: map[string][]byte{
					"saver/__init__.py": fmt.Appendf(nil, "%sversion = %q\n", pythonSavingServer, version),
				},
			})
		}
		if err != nil {
			m.t.Fatal(err)
		}
	}
	m.Write(".npmrc", "registry="+npm.URL+"\n")
	m.Env = append(m.Env, "UV_DEFAULT_INDEX="+pypi.URL, "MCPM_OSV_URL="+advisories.URL)
	return savingMachine{m, source, block}
}

func (machine savingMachine) apply(version string) {
	machine.t.Helper()
	machine.Write("project/stack.hcl", fmt.Sprintf("stack \"demo\" {}\nserver \"k\" {\nsource = %q\nversion = %q\n}\n%s",
		machine.source, version, machine.block))
	machine.chownHome()
	output := machine.mustRun("mcpm-faults", "apply", "--auto-approve")
	if strings.Contains(output, "confined-start") || strings.Contains(output, "tools-unchecked") {
		machine.t.Errorf("the server did not start:\n%s", output)
	}
}

func (s *session) wantValue(expression, want string) {
	s.t.Helper()
	if _, got := s.try("eval", expression); got != want {
		s.t.Errorf("%s is %q, want %q\n%s", expression, got, want, s.log())
	}
}

// evaluateOnce starts the server, checks one expression, stops the server and returns its log.
func (machine savingMachine) evaluateOnce(expression, want string) string {
	machine.t.Helper()
	s := machine.start("k", "")
	s.wantValue(expression, want)
	s.input.Close()
	s.wait()
	return s.log()
}

// saved returns the contents of the files in mcpm's home that match a pattern.
func (machine savingMachine) saved(pattern string) (contents string) {
	paths, _ := filepath.Glob(machine.path(".local/share/mcpm/" + pattern))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		contents += string(content)
	}
	return contents
}

func TestAServerKeepsWhatItSavesBesideItsCode(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, kernel kernel) {
		for name, c := range map[string]struct {
			block         string
			asCurrentUser bool
		}{
			"free": {"", false}, "free as the current user": {"", true}, "confined": {`confine "c" {}`, false},
			"confined as the current user": {`confine "c" {}`, true},
		} {
			if c.block == "" && kernel != kernels[0] {
				continue
			}
			t.Run(name, func(t *testing.T) {
				m := newSandboxMachine(t, kernel)
				m.asCurrentUser = c.asCurrentUser
				machine := newSavingMachine(m, "npm:saver", c.block)
				machine.apply("1.0.0")
				machine.evaluateOnce(nodeStarts, "x")
				machine.evaluateOnce(`fs.writeFileSync(here + "/lib.js", "module.exports = 'planted'");`+
					`fs.appendFileSync(__filename, "throw 1");`+
					`fs.chmodSync(here + "/lib", 0); fs.chmodSync(here, 0o500); `+nodeStarts, "xx")
				if log := machine.evaluateOnce("lib + "+nodeStarts, "1.0.0xxx"); !strings.Contains(log,
					"node_modules/saver/lib.js, node_modules/saver/server.js is now in") {
					t.Errorf("the log does not say what was set aside:\n%s", log)
				}
				got := machine.saved("checkouts/*/copies/k/set-aside/*/node_modules/saver/lib.js")
				if !strings.Contains(got, "planted") {
					t.Errorf("the file that was set aside holds %q, want the planted code", got)
				}
				machine.apply("2.0.0")
				machine.mustRun("mcpm-faults", "gc")
				if log := machine.evaluateOnce("lib + "+nodeStarts, "2.0.0xxxx"); log != "" {
					t.Errorf("the log holds %q, want nothing", log)
				}
			})
		}
	})
}

func TestSavedFilesSurviveAnUpgradeAndARemoval(t *testing.T) {
	t.Parallel()
	machine := newSavingMachine(newSandboxMachine(t, kernels[0]), "npm:saver", "")
	machine.apply("1.0.0")
	older := machine.start("k", "")
	older.sendUnanswered() // An open request keeps the old version running.
	older.wantValue(nodeStarts, "x")
	machine.apply("2.0.0")
	machine.evaluateOnce("lib + "+nodeStarts, "2.0.0xx")
	older.wantValue(`fs.writeFileSync(here + "/late.txt", "late"); require("./package.json").version + `+nodeStarts,
		"1.0.0xx")
	older.input.Close()
	older.wait()
	machine.evaluateOnce(`fs.readFileSync(here + "/late.txt")`, "late")

	machine.mustRun("mcpm-faults", "destroy", "--auto-approve")
	output := machine.mustRun("mcpm-faults", "gc")
	if !strings.Contains(output, "1 unused package") ||
		machine.saved("checkouts/*/copies/k/*/tree/node_modules/saver/server.js") != "" {
		t.Errorf("the copy was not freed:\n%s", output)
	}
	machine.apply("2.0.0")
	machine.evaluateOnce("lib + "+nodeStarts, "2.0.0xxxx")
}

// A server that root ran with an older mcpm may have saved files directly in the store.
func TestARepairKeepsWhatWasSavedInTheStore(t *testing.T) {
	t.Parallel()
	const plant = `cd ~/.local/share/mcpm/store; cd %s/tree/node_modules/saver; chmod u+w .; echo %s >%[2]s.jsonl`
	machine := newSavingMachine(newSandboxMachine(t, kernels[0]), "npm:saver", "")
	machine.apply("1.0.0")
	machine.shell(fmt.Sprintf(plant, "*", "repaired"))
	machine.apply("1.0.0")
	machine.evaluateOnce(`fs.readFileSync(here + "/repaired.jsonl")`, "repaired\n")

	machine.shell(fmt.Sprintf(plant, "*", "upgraded"))
	machine.apply("2.0.0")
	machine.evaluateOnce(`fs.readFileSync(here + "/upgraded.jsonl") + fs.readFileSync(here + "/repaired.jsonl")`,
		"upgraded\nrepaired\n")

	machine.apply("3.0.0")
	const oldestTree = `"$(grep -l 1.0.0 */tree/node_modules/saver/lib/index.js | sed 's,/.*,,')"`
	machine.shell(fmt.Sprintf(plant, oldestTree, "freed"))
	output := machine.mustRun("mcpm-faults", "gc")
	if !strings.Contains(output, "rescued/npm-saver-") ||
		machine.saved("rescued/*/*/tree/node_modules/saver/*") != "freed\n" {
		t.Errorf("gc did not keep the file:\n%s", output)
	}
}

func TestAPythonServerKeepsWhatItSaves(t *testing.T) {
	for _, program := range []string{"uv", "python3"} {
		if _, err := os.Stat(filepath.Join(bin, program)); err != nil {
			t.Skip("needs", program)
		}
	}
	onEachSandboxLevel(t, func(t *testing.T, kernel kernel) {
		const starts = `version + open(here + "/starts.json").read()`
		m := newSandboxMachine(t, kernel)
		m.asCurrentUser = true // Python may be installed in that user's home.
		machine := newSavingMachine(m, "pypi:saver", `confine "c" {}`)
		machine.apply("1.0.0")
		machine.evaluateOnce(`open(here + "/../planted.pth", "w").write("import os; os._exit(3)") and `+starts, "1.0.0x")
		machine.evaluateOnce(starts, "1.0.0xx")
		machine.apply("2.0.0")
		machine.evaluateOnce(starts, "2.0.0xxx")
	})
}
