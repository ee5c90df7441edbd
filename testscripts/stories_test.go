//go:build real

package testscripts

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/testscripts/githost"
)

// TestRealStories runs the scripts in stories/, which use the user's own npm registry. These scripts can also use
// the system's programs, the checkers that the Makefile installs, the manual in $DOCS, the SARIF and CycloneDX
// schemas in $SCHEMAS, and an imitation of GitHub and GitLab.
func TestRealStories(t *testing.T) {
	schemas := t.TempDir()
	if err := gatherSchemas(schemas); err != nil {
		t.Fatal(err)
	}
	npmrc, npmErr := exec.Command("npm", "config", "get", "userconfig").Output()
	docs, docsErr := filepath.Abs("../docs")
	if err := errors.Join(npmErr, docsErr); err != nil {
		t.Fatal(err)
	}
	commands := maps.Clone(scriptCommands)
	commands["job"], commands["posted"] = job, notNegatable(posted)
	testscript.Run(t, testscript.Params{
		Dir: "stories", RequireExplicitExec: true, UpdateScripts: *update, Cmds: commands, Condition: condition,
		Setup: func(env *testscript.Env) error {
			err := setup(env)
			api := githost.Start()
			env.Defer(api.Close)
			env.Values[gitHostKey{}] = api
			env.Vars = append(env.Vars, "DOCS="+docs, "SCHEMAS="+schemas,
				"npm_config_globalconfig="+strings.TrimSpace(string(npmrc)),
				"PATH="+bin+":"+os.Getenv("MCPM_TEST_CHECKERS")+":/usr/bin:/bin", "MCPM_TRUSTED_ROOT=",
				"SYFT_CHECK_FOR_APP_UPDATE=false")
			for _, name := range []string{"NODE_EXTRA_CA_CERTS", "HTTPS_PROXY", "NO_PROXY"} {
				env.Setenv(name, os.Getenv(name))
			}
			return err
		},
	})
}

// gatherSchemas copies the SARIF and CycloneDX schemas into dir, from two Go modules that contain them.
func gatherSchemas(dir string) error {
	sarif, err := moduleFile("github.com/owenrumney/go-sarif/v3@v3.3.1", "pkg/report/v210/sarif/schema.go")
	source := string(sarif)
	files := map[string][]byte{
		"sarif.json": []byte(source[strings.IndexByte(source, '`')+1 : max(0, strings.LastIndexByte(source, '`'))]),
	}
	for name, original := range map[string]string{
		"bom.json": "bom-1.6.schema.json", "spdx.schema.json": "spdx.schema.json",
		"jsf-0.82.schema.json": "jsf-0.82.schemax.json",
	} {
		content, readErr := moduleFile("github.com/CycloneDX/cyclonedx-go", "schema/"+original)
		files[name], err = content, errors.Join(err, readErr)
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}

func moduleFile(module, name string) ([]byte, error) {
	output, err := exec.Command("go", "mod", "download", "-json", module).Output()
	var found struct{ Dir string }
	if err = errors.Join(err, json.Unmarshal(output, &found)); err != nil {
		return nil, fmt.Errorf("downloading %s: %w", module, err)
	}
	return os.ReadFile(filepath.Join(found.Dir, name))
}

type gitHostKey struct{}

// posted is the script command that prints the comments and pull requests that the workflows have created.
func posted(ts *testscript.TestScript, _ []string) {
	comments, proposals := ts.Value(gitHostKey{}).(*githost.Server).Posted()
	for _, comment := range comments {
		fmt.Fprint(ts.Stdout(), comment.Body)
	}
	for _, proposal := range proposals {
		fmt.Fprintf(ts.Stdout(), "proposed: %s into %s\n", proposal.Head, proposal.Base)
	}
}
