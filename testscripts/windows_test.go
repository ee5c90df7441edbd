//go:build wine

package testscripts

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// windowsMcpm is a script that runs the Windows build with the services that the Linux build has. Drive Z is the root
// folder.
const windowsMcpm = `#!/bin/sh
export npm_config_userconfig="Z:$HOME/.npmrc" npm_config_globalconfig="Z:$npm_config_globalconfig"
export MCPM_TRUSTED_ROOT="Z:$MCPM_TRUSTED_ROOT"
exec wine "$PROFILE/bin/mcpm.exe" "$@"
`

// TestWindows runs each script in windows/, and needs the machine that windows/with-wine.sh makes. A script has all
// that [TestScripts] gives it, and also the programs mcpm.exe and wine. $PROFILE is the Windows user's folder, which
// the scripts share. $PROJECT is a copy of the script's folder "project" in there.
func TestWindows(t *testing.T) {
	profile, tools := os.Getenv("MCPM_TEST_PROFILE"), t.TempDir()
	wine, err := exec.LookPath("wine")
	if err != nil || profile == "" {
		t.Fatal(`Run this test with "make test-windows".`)
	}
	// These flags are those of the Makefile's other Windows builds, so that the compiled packages are shared.
	build := exec.Command("go", "build", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-w",
		"-o", filepath.Join(profile, "bin", "mcpm.exe"), "mcpm/cmd/mcpm")
	build.Env = append(os.Environ(), "GOOS=windows")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building mcpm.exe: %v\n%s", err, output)
	}
	err = errors.Join(os.Symlink(wine, filepath.Join(tools, "wine")),
		os.WriteFile(filepath.Join(tools, "mcpm.exe"), []byte(windowsMcpm), 0o755))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "windows", RequireExplicitExec: true, RequireUniqueNames: true, UpdateScripts: *update, Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			name := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
			project := filepath.Join(profile, "my projects", name)
			err := errors.Join(setup(env), os.CopyFS(project, os.DirFS(filepath.Join(env.WorkDir, "project"))))
			env.Setenv("PATH", bin+string(filepath.ListSeparator)+tools)
			env.Setenv("PROFILE", profile)
			env.Setenv("PROJECT", project)
			return err
		},
	})
}
