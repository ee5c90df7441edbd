package githost

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

// step is one step of a job or of a composite action.
type step struct {
	ID, If, Run, Shell, Uses string
	Env, With                map[string]string
}

// runner holds the state of one job on GitHub.
type runner struct {
	Job
	Result
	permissions map[string]string
	env         []string
	// path is the job's PATH, which steps can extend.
	path string
}

// RunOnGitHub runs a job as GitHub's runner would, for a pull request into main. It runs the repository's own actions
// from the checkout, and imitates the three others that the workflows use.
func (s *Server) RunOnGitHub(j Job) (Result, error) {
	var workflow struct {
		Permissions map[string]string
		Jobs        map[string]struct{ Steps []step }
	}
	if err := j.read(&workflow); err != nil || len(workflow.Jobs[j.Name].Steps) == 0 {
		return Result{}, errors.Join(fmt.Errorf("cannot read the job %s", j.Name), err)
	}
	r := &runner{Job: j, permissions: workflow.Permissions, env: []string{
		"RUNNER_TEMP=" + j.Temp, "GITHUB_API_URL=" + s.URL, "GITHUB_REPOSITORY=acme/web", "GITHUB_REPOSITORY_OWNER=acme",
		"GITHUB_REF_NAME=main", "GITHUB_BASE_REF=main",
	}}
	for _, variable := range j.Env {
		if path, found := strings.CutPrefix(variable, "PATH="); found {
			r.path = path
		}
	}
	values := contexts{
		"cancelled()": "false", "github.repository": "acme/web", "github.event.pull_request.number": "1",
		"github.event.pull_request.head.repo.full_name": "acme/web", "github.token": Token,
		"github.event.repository.private": strconv.FormatBool(j.Private), "secrets.MCPM_PROPOSER_TOKEN": Token,
	}
	if j.Fork {
		values["github.event.pull_request.head.repo.full_name"], values["secrets.MCPM_PROPOSER_TOKEN"] = "stranger/web", ""
	}
	if j.Fork || workflow.Permissions["pull-requests"] != "write" {
		values["github.token"] = readOnlyToken
	}
	var err error
	r.Failed, err = r.runSteps(workflow.Jobs[j.Name].Steps, values, "")
	return r.Result, err
}

// runSteps runs the steps of a job, or of the composite action in the folder actionPath. It skips the steps after a
// failure, except those whose condition asks whether the job was cancelled.
func (r *runner) runSteps(steps []step, values contexts, actionPath string) (failed bool, err error) {
	for _, current := range steps {
		condition, err := values.expand(current.If)
		if err != nil {
			return true, err
		}
		if current.If != "" && !isTrue(condition) || failed && !strings.Contains(current.If, "cancelled()") {
			continue
		}
		for _, settings := range []map[string]string{current.Env, current.With} {
			for name, text := range settings {
				settings[name], err = values.expand(text)
				if err != nil {
					return true, err
				}
			}
		}
		var stepFailed bool
		if current.Uses != "" {
			stepFailed, err = r.runAction(current, values)
		} else {
			stepFailed, err = r.runScript(current, values, actionPath)
		}
		if err != nil {
			return true, err
		}
		failed = failed || stepFailed
	}
	return failed, nil
}

// workflowCommand matches a line of output that the runner obeys as a command: "::name" at the start of a line, or the
// older "##[name]" anywhere in it.
var workflowCommand = regexp.MustCompile(`(?m)^\s*::[a-z-]+[ :].*|##\[[a-z-]+.*`)

// runScript runs a step's shell script, and then reads the files through which the script sets outputs, the PATH and
// the job's summary.
func (r *runner) runScript(current step, values contexts, actionPath string) (failed bool, err error) {
	files, err := os.MkdirTemp(r.Temp, "step-")
	if err != nil {
		return true, err
	}
	env := append([]string{"PATH=" + r.path, "GITHUB_ACTION_PATH=" + actionPath}, r.env...)
	for _, name := range []string{"GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"} {
		env = append(env, name+"="+filepath.Join(files, name))
	}
	for name, value := range current.Env {
		env = append(env, name+"="+value)
	}
	args := []string{"-e", "-c", current.Run}
	if current.Shell == "bash" {
		args = append([]string{"-o", "pipefail"}, args...)
	}
	log, failed, err := r.bash(env, args...)
	obeyed, _, _ := strings.Cut(log, "::stop-commands::")
	r.Log, r.Commands = r.Log+log, append(r.Commands, workflowCommand.FindAllString(obeyed, -1)...)

	written := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(files, name)) // Most steps write none of these files.
		return string(content)
	}
	r.Summary += written("GITHUB_STEP_SUMMARY")
	for line := range strings.Lines(written("GITHUB_PATH")) {
		r.path = strings.TrimSpace(line) + ":" + r.path
	}
	for line := range strings.Lines(written("GITHUB_OUTPUT")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		values["steps."+current.ID+".outputs."+name] = value
	}
	return failed, err
}

// runAction imitates one of three well-known actions, or runs a composite action from the checkout.
func (r *runner) runAction(current step, values contexts) (failed bool, err error) {
	switch name, _, _ := strings.Cut(current.Uses, "@"); name {
	case "actions/checkout":
		return false, nil
	case "astral-sh/setup-uv":
		folder, err := os.MkdirTemp(r.Temp, "uv-")
		r.path = folder + ":" + r.path
		return false, errors.Join(err, os.Symlink(r.UV, filepath.Join(folder, "uv")))
	case "github/codeql-action/upload-sarif":
		if r.permissions["security-events"] != "write" || r.Private && (!r.CodeScanning || r.permissions["actions"] == "") {
			r.Log += "upload-sarif: the upload was refused\n"
			return true, nil
		}
		content, err := os.ReadFile(current.With["sarif_file"])
		r.SARIF = string(content)
		return false, err
	}
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []step }
	}
	folder := filepath.Join(r.Checkout, current.Uses)
	text, err := os.ReadFile(filepath.Join(folder, "action.yml"))
	if err := errors.Join(err, yaml.Unmarshal(text, &action)); err != nil {
		return true, err
	}
	actionValues := maps.Clone(values)
	for name, input := range action.Inputs {
		actionValues["inputs."+name] = input.Default
	}
	for name, value := range current.With {
		actionValues["inputs."+name] = value
	}
	return r.runSteps(action.Runs.Steps, actionValues, folder)
}
