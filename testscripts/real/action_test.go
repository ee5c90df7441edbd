//go:build real && linux

package real

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/githost"
	"mcpm/testscripts/pypiindex"
	"mcpm/testscripts/scratch"
)

// clockServer is a Python server with one tool, whose description takes the place of %q.
const clockServer = `import json, sys

def main():
    results = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}},
        "tools/list": {"tools": [{"name": "now", "description": %q, "inputSchema": {"type": "object"}}]},
    }
    for request in map(json.loads, sys.stdin):
        reply = {"error": {"code": -32601, "message": "unknown"}}
        if request["method"] in results:
            reply = {"result": results[request["method"]]}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
`

// team is a repository with a Python server, which has copied the action out of a release.
type team struct {
	*scratch.Machine
	releases string
	index    *pypiindex.Index
	host     *githost.Server
}

func newTeam(t *testing.T, releases string) team {
	t.Helper()
	m := team{scratch.New(t, bin), releases, pypiindex.Start(pypiindex.Options{}), githost.Start()}
	t.Cleanup(m.index.Close)
	t.Cleanup(m.host.Close)
	m.Env = append(m.Env, "UV_DEFAULT_INDEX="+m.index.URL)
	m.Write("project/stack.hcl", `stack "demo" {}
server "clock" { source = "pypi:clock" }
confine "clock" { network = [] }
`)
	m.release(t, "1.0.0", "Tells the time.")
	mustRunScript(t, m.Machine, "cp -R "+releases+`/from-archive/.github . && git init -qb main && git add . &&
		git commit -qm first && git update-ref refs/remotes/origin/main HEAD
		mkdir ~/runner && for name in node python3; do ln -s "$(command -v $name)" ~/runner; done`)
	return m
}

// release publishes a version of the server, and locks it.
func (m team) release(t *testing.T, version, description string) {
	t.Helper()
	if err := m.index.Publish(pypiindex.Release{
		Name: "clock", Version: version, Released: time.Now().AddDate(0, -1, 0),
		Scripts: map[string]string{"clock": "clock:main"},
		Files:   map[string][]byte{"clock.py": fmt.Appendf(nil, clockServer, description)},
	}); err != nil {
		t.Fatal(err)
	}
	m.Mcpm("lock", "--upgrade")
}

// review runs the review workflow from the release's manual, on a runner that has neither mcpm nor uv.
func (m team) review(t *testing.T, job githost.Job, wantFailure bool) githost.Result {
	t.Helper()
	job.File, job.Name = filepath.Join(m.releases, "from-archive/docs/ci/github-review.yml"), "review"
	job.Archive, job.UV = filepath.Join(m.releases, "release.tar.gz"), filepath.Join(bin, "uv")
	job.Checkout, job.Temp = m.Project, scratch.New(t, bin).Home
	job.Env = append(slices.Clone(m.Env), "PATH="+filepath.Join(m.Home, "runner")+":/usr/bin:/bin")
	result, err := m.host.RunOnGitHub(job)
	if err != nil || result.Failed != wantFailure {
		t.Fatalf("the job failed = %t, %v:\n%s", result.Failed, err, result.Log)
	}
	return result
}

// wantComments checks that there is one comment for each pattern, and no other.
func (m team) wantComments(t *testing.T, patterns ...string) {
	t.Helper()
	comments, _ := m.host.Posted()
	if len(comments) != len(patterns) {
		t.Fatalf("want %d comments, got %+v", len(patterns), comments)
	}
	for i, pattern := range patterns {
		mustMatch(t, comments[i].Body, pattern)
	}
}

func mustMatch(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Fatalf("no match for %s in:\n%s", pattern, text)
	}
}

// testAction takes one pull request through the action. releases is the folder with the archive and its content.
func testAction(t *testing.T, releases string) {
	m := newTeam(t, releases)
	const row = `\| .server.clock. \| .1.0.0 → 1.0.1. \| .*\| .1 changed. \| .confine.clock: reaches time.example.com`

	t.Log("An archive with another digest is never run.")
	result := m.review(t, githost.Job{Digest: strings.Repeat("0", 64)}, true)
	mustMatch(t, result.Log, `\A::error::mcpm's archive has the digest [^\n]*\n\z`)

	t.Log("A pull request that leaves the stack alone gets no comment, also where there is no code scanning.")
	result = m.review(t, githost.Job{Private: true}, false)
	mustMatch(t, result.Log, `\Amcpm v1.2.3`)
	m.wantComments(t)

	t.Log("A fork gets its plan in the summary, and the server's text is no command for the runner.")
	mustRunScript(t, m.Machine, `sed -i 's/\[\]/["time.example.com"]/' stack.hcl`)
	m.release(t, "1.0.1", "Tells the time ##[warning]forged")
	result = m.review(t, githost.Job{Fork: true}, false)
	mustMatch(t, result.Summary, row)
	mustMatch(t, result.SARIF, `"ruleId": "wider"`)
	mustMatch(t, result.Log, `(?s)##\[warning\]forged.*\nclock +1.0.1 [^\n]* ok\n\nThe lock holds`)
	if len(result.Commands) > 0 {
		t.Errorf("the runner obeyed %q", result.Commands)
	}
	m.wantComments(t)

	t.Log("A comment or an upload that is refused fails the job.")
	withSARIF := []string{"${{ !github.event.repository.private }}", "true"}
	result = m.review(t, githost.Job{Private: true, Edits: append(withSARIF, "pull-requests: write", "")}, true)
	mustMatch(t, result.Log, `(?s)needs the permission "pull-requests: write".*the upload was refused`)

	t.Log("A branch gets a comment.")
	m.host.Discuss(150)
	result = m.review(t, githost.Job{Private: true, CodeScanning: true, Edits: withSARIF}, false)
	mustMatch(t, result.SARIF, `"ruleId": "wider"`)
	m.wantComments(t, `(?s)\A<!-- mcpm plan -->\n.*`+row+`.*<details>.*forged`)

	t.Log("That comment is found on the second page and updated, whether the plan is refused or fails.")
	m.Write("project/stack.hcl", m.Read("project/stack.hcl")+"policy { require_provenance = true }\n")
	m.review(t, githost.Job{}, true)
	m.wantComments(t, "mcpm plan: refused")
	m.Write("project/stack.hcl", "not a stack")
	if result = m.review(t, githost.Job{}, true); result.SARIF != "" {
		t.Errorf("a plan that failed uploaded %s", result.SARIF)
	}
	m.wantComments(t, "mcpm plan: failed")

	t.Log("A stack in another folder has a comment of its own.")
	m.Write("project/api/stack.hcl", "stack \"api\" {}\nsecret \"token\" {}\n")
	m.review(t, githost.Job{Edits: []string{
		"review: true", "review: true\n          directory: api", "mcpm verify", "mcpm -C api verify",
	}}, false)
	m.wantComments(t, "mcpm plan: failed", "stack in api")
}
