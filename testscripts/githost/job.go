package githost

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// A Job is one job of a workflow in docs/ci, and the machine that runs it.
type Job struct {
	// File is the workflow's path, and Name is the job's name in it.
	File, Name string
	// Archive is the path of a release's archive. Its address and digest replace the placeholders in the workflow, as a
	// user would replace them. Digest, if set, is used instead of the archive's true digest.
	Archive, Digest string
	// Edits holds further changes to the workflow, as pairs of an old and a new text.
	Edits []string
	// Checkout is the repository, and Temp is an empty folder that is also the job's home.
	Checkout, Temp string
	Env            []string
	// UV is the program that the action setup-uv installs.
	UV string
	// Fork is true for a pull request from a fork. Private is true for a private repository, which has code scanning
	// only if CodeScanning is true.
	Fork, Private, CodeScanning bool
}

// Result is what a job leaves behind.
type Result struct {
	Failed       bool
	Log, Summary string
	// SARIF is the file that was uploaded, if any.
	SARIF string
	// Commands lists the lines of the log that GitHub's runner would have obeyed.
	Commands []string
}

// read decodes the job's workflow, after applying Edits and replacing its placeholders.
func (j Job) read(workflow any) error {
	text, textErr := os.ReadFile(j.File)
	archive, archiveErr := os.ReadFile(j.Archive)
	filled := strings.NewReplacer(slices.Concat(j.Edits, []string{
		"https://example.com/mcpm_VERSION_linux_amd64.tar.gz", "file://" + j.Archive,
		"DIGEST", `"` + cmp.Or(j.Digest, fmt.Sprintf("%x", sha256.Sum256(archive))) + `"`,
	})...).Replace(string(text))
	return errors.Join(textErr, archiveErr, yaml.Unmarshal([]byte(filled), workflow))
}

// bash runs bash in the checkout, and returns its output and whether it failed.
func (j Job) bash(env []string, args ...string) (output string, failed bool, err error) {
	var log bytes.Buffer
	command := exec.Command("bash", args...)
	command.Dir, command.Stdout, command.Stderr = j.Checkout, &log, &log
	command.Env = slices.Concat(j.Env, []string{"HOME=" + j.Temp, "TMPDIR=" + j.Temp}, env)
	if err := command.Run(); command.ProcessState == nil {
		return "", true, err
	}
	return log.String(), !command.ProcessState.Success(), nil
}

// RunOnGitLab runs a job as GitLab's runner would. The project's address is the folder "origin" beside the checkout.
func (s *Server) RunOnGitLab(j Job) (result Result, err error) {
	var jobs map[string]struct {
		Extends   string
		Variables map[string]string
		Before    []string `yaml:"before_script"`
		Script    []string
	}
	if err := j.read(&jobs); err != nil || len(jobs[j.Name].Script) == 0 {
		return Result{}, errors.Join(fmt.Errorf("cannot read the job %s", j.Name), err)
	}
	template := jobs[jobs[j.Name].Extends]
	env := []string{
		"MCPM_COMMENT_TOKEN=" + Token, "MCPM_PROPOSER_TOKEN=" + Token, "CI_API_V4_URL=" + s.URL, "CI_PROJECT_ID=1",
		"CI_MERGE_REQUEST_IID=1", "CI_MERGE_REQUEST_DIFF_BASE_SHA=origin/main",
		"CI_PROJECT_URL=" + filepath.Join(j.Checkout, "..", "origin"),
	}
	for name, value := range template.Variables {
		env = append(env, name+"="+value)
	}
	script := strings.Join(slices.Concat(template.Before, jobs[j.Name].Script), "\n")
	result.Log, result.Failed, err = j.bash(env, "-eo", "pipefail", "-c", script)
	return result, err
}
