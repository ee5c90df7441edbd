package plan

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"mcpm/plan/pinning"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Desired is what a stack and its pins mean on this machine.
type Desired struct {
	Record state.Record `json:"record"`
	// Pins is nil if the lock is not to be touched.
	Pins     pinning.Set       `json:"pins"`
	Findings []finding.Finding `json:"findings,omitempty"`
}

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
		desired:   Desired{Record: state.NewRecord(w.Root(), config.Name), Pins: pins},
		programs:  map[string]string{},
	}
	for _, secret := range config.Secrets {
		t.addSecret(secret)
	}
	places := t.placeClients()
	for _, server := range config.Servers {
		t.addEntries(server, t.addServer(server), places)
	}
	if t.diagnostics.HasErrors() {
		return Desired{}, &diag.Error{Diagnostics: t.diagnostics, Files: config.files}
	}
	return t.desired, nil
}

func (t *translation) addSecret(secret stack.Secret) {
	recorded := state.Secret{Description: secret.Description, Env: secret.Env, Command: t.bindHome(secret.Command)}
	if len(recorded.Command) > 0 {
		recorded.Program = t.findProgram(addr.Secret(secret.Name), recorded.Command[0].String())
	}
	t.desired.Record.Secrets[secret.Name] = recorded
}

// addServer returns the command that starts the server without mcpm.
func (t *translation) addServer(server stack.Server) (direct []stack.Text) {
	recorded := state.Server{
		Command:  t.bindHome(server.Command),
		Args:     t.bindHome(server.Args),
		Env:      map[string]stack.Text{},
		Cwd:      server.Cwd.Bind(stack.RefHome, t.Machine.Home),
		Direct:   server.Launch == stack.LaunchDirect && server.Remote == nil,
		Disabled: !server.Enabled,
	}
	for name, value := range server.Env {
		recorded.Env[name] = value.Bind(stack.RefHome, t.Machine.Home)
	}
	var program string
	switch {
	case server.Remote != nil:
		recorded.Remote = (*state.Remote)(server.Remote)
	case server.Package != nil:
		if recorded.Package, direct = t.pinnedPackage(server); recorded.Package == nil {
			return []stack.Text{stack.Literal(server.Package.Source.Name)}
		}
		program = recorded.Package.Runtime
	default:
		direct, program = server.Command, recorded.Command[0].String()
	}
	if program != "" && !recorded.Direct && !recorded.Disabled {
		recorded.Program = t.findProgram(addr.Server(server.Name), program)
	}
	t.desired.Record.Servers[server.Name] = recorded
	return direct
}

func (t *translation) pinnedPackage(server stack.Server) (*state.Package, []stack.Text) {
	pinned, ok := t.desired.Pins[server.Name]
	if !ok {
		return nil, nil
	}
	kind := t.Sources[server.Package.Source.Kind]
	program, err := kind.Program(*server.Package, pinned.Pin)
	if err != nil {
		t.refuse(server.Range, "Cannot tell how to start "+addr.Server(server.Name).String(), err.Error())
		return nil, nil
	}
	var direct []stack.Text
	for _, word := range program.Direct {
		direct = append(direct, stack.Literal(word))
	}
	return &state.Package{
		Pin:     pinned.Pin,
		Tree:    kind.TreeKey(pinned.Pin),
		Runtime: program.Runtime,
		Entry:   program.Entry,
		BinDir:  program.BinDir,
	}, direct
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
	t.diagnostics = append(t.diagnostics, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &where})
}

func (t *translation) note(severity finding.Severity, rule finding.Rule, address addr.Address, message, remedy string) {
	t.desired.Findings = append(t.desired.Findings, finding.Finding{Rule: rule, Severity: severity, Address: address, Message: message, Remedy: remedy})
}
