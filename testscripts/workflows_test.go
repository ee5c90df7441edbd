//go:build real

package testscripts

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/testscripts/githost"
)

// step is one shell step of a CI job.
type step struct {
	Run, If string
	Env     map[string]string
}

// job is the script command "job FILE NAME". It runs the shell steps of a job from docs/ci in the current folder,
// with a new home folder, as a CI runner would. A step that has an "if" runs even after a failure.
func job(ts *testscript.TestScript, negated bool, args []string) {
	temp, err := os.MkdirTemp(ts.Getenv("WORK"), "runner-")
	ts.Check(err)
	ts.Check(os.WriteFile(filepath.Join(temp, ".npmrc"), []byte(ts.ReadFile(filepath.Join(ts.Getenv("HOME"), ".npmrc"))),
		0o600))
	program, api := filepath.Join(bin, "mcpm"), ts.Value(gitHostKey{}).(*githost.Server).URL
	expressions := map[string]string{
		"vars.MCPM_URL":    "file://" + program,
		"vars.MCPM_SHA256": fmt.Sprintf("%x", sha256.Sum256([]byte(ts.ReadFile(program)))),
		"github.token":     githost.Token, "secrets.MCPM_PROPOSER_TOKEN": githost.Token, "github.base_ref": "main",
		"github.event.number": "1",
	}
	runner := map[string]string{
		"HOME": temp, "TMPDIR": temp, "RUNNER_TEMP": temp, "GITHUB_PATH": temp + "/path",
		"GITHUB_STEP_SUMMARY": temp + "/summary",
		"GITHUB_API_URL":      api, "GITHUB_REPOSITORY": "acme/web", "GITHUB_REPOSITORY_OWNER": "acme",
		"GITHUB_REF_NAME": "main",
	}
	steps := githubSteps
	if args[0] == "gitlab.yml" {
		steps, runner = gitlabSteps, map[string]string{
			"HOME": temp, "TMPDIR": temp, "MCPM_URL": expressions["vars.MCPM_URL"],
			"MCPM_SHA256":        expressions["vars.MCPM_SHA256"],
			"MCPM_COMMENT_TOKEN": githost.Token, "MCPM_PROPOSER_TOKEN": githost.Token, "CI_API_V4_URL": api,
			"CI_PROJECT_ID": "1", "CI_MERGE_REQUEST_IID": "1",
			"CI_MERGE_REQUEST_DIFF_BASE_SHA": "origin/main", "CI_PROJECT_URL": filepath.Join(ts.Getenv("WORK"), "origin"),
		}
	}
	var script strings.Builder
	for _, one := range steps(ts, []byte(ts.ReadFile(filepath.Join(ts.Getenv("DOCS"), "ci", args[0]))), args[1]) {
		env := maps.Clone(runner)
		for name, value := range one.Env {
			env[name] = regexp.MustCompile(`\$\{\{ .*? \}\}`).ReplaceAllStringFunc(value, func(match string) string {
				return expressions[strings.Trim(match, "${ }")]
			})
		}
		fmt.Fprintf(&script, "if [ -z \"$failed\" ] || %t; then env", one.If != "")
		for name, value := range env {
			fmt.Fprintf(&script, " '%s=%s'", name, value)
		}
		fmt.Fprintf(&script, " bash -eo pipefail -c '%s' || failed=yes; fi\n", strings.ReplaceAll(one.Run, "'", `'\''`))
	}
	if err := ts.Exec("bash", "-c", script.String()+`test -z "$failed"`); (err != nil) != negated {
		ts.Fatalf("the job ended with: %v", err)
	}
}

func githubSteps(ts *testscript.TestScript, file []byte, name string) []step {
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []step
		}
	}
	ts.Check(yaml.Unmarshal(file, &workflow))
	steps := slices.DeleteFunc(workflow.Jobs[name].Steps, func(one step) bool { return one.Run == "" })
	for i, one := range steps {
		steps[i].Env = map[string]string{}
		maps.Copy(steps[i].Env, workflow.Jobs[name].Env)
		maps.Copy(steps[i].Env, one.Env)
	}
	if len(steps) == 0 {
		ts.Fatalf("no job is called %s", name)
	}
	return steps
}

func gitlabSteps(ts *testscript.TestScript, file []byte, name string) []step {
	var jobs map[string]struct {
		Extends string
		Before  []string `yaml:"before_script"`
		Script  []string
	}
	ts.Check(yaml.Unmarshal(file, &jobs))
	if len(jobs[name].Script) == 0 {
		ts.Fatalf("no job is called %s", name)
	}
	return []step{{Run: strings.Join(slices.Concat(jobs[jobs[name].Extends].Before, jobs[name].Script), "\n")}}
}
