package plan

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Desired is what a stack and its pins mean on this machine.
type Desired struct {
	Record state.Record `json:"record"`
	// Pins and Modules are nil if the lock is not to be touched.
	Pins    pinning.Set `json:"pins"`
	Modules pinning.Set `json:"modules"`
	// Recipes and Captures cover the servers that can be asked for their tools, and those that have been.
	Recipes  map[string]CaptureSpec `json:"recipes,omitempty"`
	Captures pinning.Captures       `json:"captures"`
	// Frozen says that no server is to be asked.
	Frozen bool `json:"frozen,omitempty"`
	// Rules is nil if nothing is to be judged.
	Rules    *policy.Rules     `json:"rules"`
	Findings []finding.Finding `json:"findings,omitempty"`
	// EntryNames holds, by server, each key in the clients' files that is not the server's own name.
	EntryNames map[string]string `json:"entry_names,omitempty"`

	catalogs catalogs
	// destroys says that everything is to be as mcpm found it.
	destroys bool
	// noEvidence says that the rules hold only for other people's entries, which takes no network.
	noEvidence bool
}

func (d Desired) judges() bool { return d.Rules != nil && !d.noEvidence }

// translation builds a [Desired], and gathers all that is wrong on the way.
type translation struct {
	*Workspace
	config      Config
	desired     Desired
	diagnostics hcl.Diagnostics
	programs    map[string]string
}

// desire leaves out the servers that need a pin and have none in pins.
func (w *Workspace) desire(config Config, pins pinning.Set) (Desired, error) {
	t := translation{
		Workspace: w,
		config:    config,
		desired: Desired{
			Record: state.NewRecord(w.Root(), config.Name), Pins: pins, Modules: config.pinnedModules, Rules: config.Rules,
			noEvidence: config.noEvidence,
		},
		programs: map[string]string{},
	}
	t.desired.EntryNames = entryNames(config.Servers)
	t.desired.Record.Modules = config.recordedModules()
	for _, secret := range config.Secrets {
		t.addSecret(secret)
	}
	places := t.placeClients()
	for i, client := range config.Clients {
		t.addHooks(client, places[i])
	}
	for _, block := range config.Guards {
		t.addGuard(block)
	}
	for _, block := range config.Confines {
		t.addConfine(block)
	}
	for _, server := range config.Servers {
		if server, ok := t.followClaim(server); ok {
			t.addEntries(server, t.addServer(server), places)
		}
	}
	t.completeConfines()
	t.addRecipes()
	if t.diagnostics.HasErrors() {
		return Desired{}, &diag.Error{Diagnostics: t.diagnostics, Files: config.files}
	}
	return t.desired, nil
}

func (t *translation) addSecret(secret stack.Secret) {
	recorded := state.Secret{Description: secret.Description, Env: secret.Env, Command: t.bindHome(secret.Command)}
	recorded.Unredacted = secret.Unredacted
	if len(recorded.Command) > 0 {
		recorded.Program = t.findProgram(addr.Secret(secret.Name), recorded.Command[0].String())
	}
	t.desired.Record.Secrets[secret.Name] = recorded
}

func (t *translation) addGuard(block stack.Guard) {
	judge := state.Judge{Command: t.bindHome(block.Judge), Timeout: block.JudgeTimeout}
	if len(judge.Command) > 0 {
		judge.Program = t.findProgram(addr.Guard(block.Name), judge.Command[0].String())
	}
	t.desired.Record.Guards[block.Name] = state.Guard{
		Servers: append([]string{}, block.Servers...), Shells: coversShells(t.config.Stack, block),
		Settings: block.Settings, Judge: judge,
	}
}

// findProgram returns where a bare name is on the PATH, or "".
func (t *translation) findProgram(user addr.Address, name string) string {
	if strings.ContainsAny(name, `/\`) {
		return ""
	}
	path, looked := t.programs[name]
	if !looked {
		path = lookPath(name)
		t.programs[name] = path
	}
	if path == "" {
		t.note(finding.Warning, finding.ProgramMissing, user,
			fmt.Sprintf("%s needs %s, which is not on the PATH", user, name),
			"Install it and apply again, so that desktop apps find it too.")
	}
	return path
}

// lookPath resolves the program's folder, which a version manager may link
// anew for each shell, but not the program, whose target an upgrade removes.
func lookPath(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		return ""
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return ""
	}
	return filepath.Join(dir, filepath.Base(path))
}

func (t *translation) bindHome(texts []stack.Text) []stack.Text {
	var bound []stack.Text
	for _, text := range texts {
		bound = append(bound, text.Bind(stack.RefHome, t.Machine.Home))
	}
	return bound
}

// expand fills in the paths of a text that holds no secret.
func (t *translation) expand(text stack.Text) string {
	return text.Bind(stack.RefHome, t.Machine.Home).Bind(stack.RefRoot, t.Root()).String()
}

func (t *translation) refuse(where hcl.Range, summary, detail string) {
	t.diagnostics = append(t.diagnostics, &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &where,
	})
}

func (t *translation) note(severity finding.Severity, rule finding.Rule, address addr.Address, message, remedy string) {
	t.desired.Findings = append(t.desired.Findings, finding.Finding{
		Rule: rule, Severity: severity, Address: address, Message: message, Remedy: remedy,
	})
}
