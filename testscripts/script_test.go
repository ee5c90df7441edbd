// Package testscripts holds the end-to-end tests, which run the built program as a user would.
package testscripts

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/guard/confine"
	"mcpm/providers/disk"
	"mcpm/testscripts/scratch"
)

var (
	bin    string
	update = flag.Bool("update", false, "rewrite the expected files in scripts, and docs/reference/commands.md")
)

func TestMain(m *testing.M) {
	confine.Main()
	// These calls only change the defaults, so the command line can still override them.
	_ = errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30"), flag.Set("rapid.nofailfile", "true"))
	// Some tests mostly wait for mcpm's retries, so a few extra tests run at once to keep the processors busy.
	_ = flag.Set("test.parallel", strconv.Itoa(runtime.GOMAXPROCS(0)+2))
	os.Exit(scratch.Main(m, &bin))
}

// TestScripts runs each script in scripts/. A script starts in $WORK, with $HOME below it. $SERVER and
// $SCRIPTED_SERVER name the test servers. The script has an empty OSV service, an empty MCP registry and a private
// Sigstore, but no npm registry until it starts one.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "scripts",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       *update,
		Cmds:                scriptCommands,
		Setup:               setup,
		Condition:           condition,
	})
}

// condition evaluates a script's condition. [sandbox] and [namespaces] hold if the machine has that feature. Any
// other name holds if a program of that name is on the script's PATH.
func condition(name string) (bool, error) {
	switch name {
	case "sandbox":
		return confine.Probe().Level != confine.None, nil
	case "namespaces":
		return confine.Probe().Level == confine.Namespaces, nil
	}
	return disk.Exists(filepath.Join(bin, name)), nil
}

func setup(env *testscript.Env) error {
	home, server := filepath.Join(env.WorkDir, "home"), filepath.Join(env.WorkDir, ".server.js")
	scripted := filepath.Join(env.WorkDir, ".scripted.js")
	env.Vars = append(env.Vars, scratch.Environ(bin, home)...)
	env.Setenv("BIN", bin)
	env.Setenv("SERVER", server)
	env.Setenv("SCRIPTED_SERVER", scripted)
	env.Setenv("STATE", filepath.Join(home, ".local", "share", "mcpm"))
	// npm must not reach any registry until the script starts its own.
	env.Setenv("npm_config_globalconfig", filepath.Join(env.WorkDir, ".npmrc-global"))
	if err := os.WriteFile(env.Getenv("npm_config_globalconfig"),
		[]byte("registry=http://127.0.0.1:1/\nfetch-retries=0\n"), 0o644); err != nil {
		return err
	}
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	return errors.Join(startServices(env), os.WriteFile(server, []byte(scratch.Server), 0o755),
		os.WriteFile(scripted, []byte(scratch.ScriptedServer), 0o755))
}
