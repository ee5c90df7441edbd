// Package testscripts tests the built program from outside, as its users meet it.
package testscripts

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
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
	// The flags exist, and the command line can still change them.
	_ = errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30"), flag.Set("rapid.nofailfile", "true"))
	os.Exit(scratch.Main(m, &bin))
}

// TestScripts runs each story in scripts/. A script starts in $WORK, with
// $HOME below it, $SERVER and $SPEAKER naming the test servers, an empty OSV and MCP
// registry, a private Sigstore, and no package registry.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "scripts",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       *update,
		Cmds:                verbs,
		Setup:               setup,
		Condition:           condition,
	})
}

// condition holds for [sandbox] and [namespaces] where the machine has them, and else for the name of a program
// that a script can see.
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
	speaker := filepath.Join(env.WorkDir, ".speaker.js")
	env.Vars = append(env.Vars, scratch.Environ(bin, home)...)
	env.Setenv("BIN", bin)
	env.Setenv("SERVER", server)
	env.Setenv("SPEAKER", speaker)
	env.Setenv("STATE", filepath.Join(home, ".local", "share", "mcpm"))
	// Until a script starts its registry, npm must reach none.
	env.Setenv("npm_config_globalconfig", filepath.Join(env.WorkDir, ".npmrc-global"))
	if err := os.WriteFile(env.Getenv("npm_config_globalconfig"),
		[]byte("registry=http://127.0.0.1:1/\nfetch-retries=0\n"), 0o644); err != nil {
		return err
	}
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	return errors.Join(startServices(env), os.WriteFile(server, []byte(scratch.Server), 0o755),
		os.WriteFile(speaker, []byte(scratch.Speaker), 0o755))
}
