//go:build real

package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/testscripts/githost"
)

// job is the script command "job FILE NAME". It runs a job from docs/ci in the current folder, with a new home folder,
// as a CI runner would. The job installs mcpm from $WORK/mcpm.tar.gz.
func job(ts *testscript.TestScript, negated bool, args []string) {
	temp, err := os.MkdirTemp(ts.Getenv("WORK"), "runner-")
	ts.Check(err)
	npmrc := ts.ReadFile(filepath.Join(ts.Getenv("HOME"), ".npmrc"))
	ts.Check(os.WriteFile(filepath.Join(temp, ".npmrc"), []byte(npmrc), 0o600))
	ts.Check(ts.Exec("env", "-0"))
	host := ts.Value(gitHostKey{}).(*githost.Server)
	run := host.RunOnGitHub
	if args[0] == "gitlab.yml" {
		run = host.RunOnGitLab
	}
	result, err := run(githost.Job{
		File: filepath.Join(ts.Getenv("DOCS"), "ci", args[0]), Name: args[1], Checkout: ts.MkAbs("."), Temp: temp,
		Archive: filepath.Join(ts.Getenv("WORK"), "mcpm.tar.gz"), UV: filepath.Join(bin, "uv"),
		Env: strings.FieldsFunc(ts.ReadFile("stdout"), func(r rune) bool { return r == 0 }),
	})
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), result.Log)
	if result.Failed != negated {
		ts.Fatalf("the job failed = %t:\n%s", result.Failed, result.Log)
	}
}
