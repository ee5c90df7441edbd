package resource

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"mcpm/plan/config"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Declaration is the argument of [Kind.Declare]. It holds the desired state so far, and every problem found.
type Declaration struct {
	Desired
	Config config.Config
	// Sources is used only to read pins, which needs no I/O.
	Sources     *supply.Sources
	Diagnostics hcl.Diagnostics
}

// Refuse reports a mistake in a range of the stack file. Planning continues, so that the user sees all mistakes at
// once.
func (d *Declaration) Refuse(where hcl.Range, summary, detail string) {
	d.Diagnostics = append(d.Diagnostics, &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &where,
	})
}

// AddFinding adds a finding to the plan.
func (d *Declaration) AddFinding(
	severity finding.Severity, rule finding.Rule, address addr.Address, message, advice string,
) {
	d.Findings = append(d.Findings, finding.Finding{
		Rule: rule, Severity: severity, Address: address, Message: message, Remedy: advice,
	})
}

// Binding is the argument of [Kind.Bind], which adds the details of a checkout and a machine to a declaration.
type Binding struct {
	*Declaration
	Workspace *workspace.Workspace
	// RepoOnly is set for a review, whose result must be the same on every machine. A kind may then look only at files
	// inside the repository, and path.home stays a reference.
	RepoOnly bool

	// programs caches the results of [Binding.FindProgram].
	programs map[string]string
}

// ExpandHome fills in path.home, except in a review.
func (b *Binding) ExpandHome(text stack.Text) stack.Text {
	if b.RepoOnly {
		return text
	}
	return text.Bind(stack.RefHome, b.Workspace.Machine.Home)
}

// BindCommand fills in path.home in each word of a command. It also returns the result of [Binding.FindProgram] for
// the first word.
func (b *Binding) BindCommand(owner addr.Address, command []stack.Text) (bound []stack.Text, program string) {
	if len(command) == 0 {
		return nil, ""
	}
	for _, word := range command {
		bound = append(bound, b.ExpandHome(word))
	}
	return bound, b.FindProgram(owner, bound[0].String())
}

// FindProgram looks a program up on the PATH, and adds a warning about owner if the program is missing. It returns ""
// for a missing program, for a name that is already a path, and in a review.
func (b *Binding) FindProgram(owner addr.Address, name string) string {
	if b.RepoOnly || strings.ContainsAny(name, `/\`) {
		return ""
	}
	if b.programs == nil {
		b.programs = map[string]string{}
	}
	if _, cached := b.programs[name]; !cached {
		b.programs[name] = LookPath(name)
	}
	if b.programs[name] == "" {
		b.AddFinding(finding.Warning, finding.ProgramMissing, owner,
			fmt.Sprintf("%s needs %s, which is not on the PATH", owner, name),
			"Install it and apply again, so that desktop apps find it too.")
	}
	return b.programs[name]
}

// LookPath looks a program up on the PATH, or returns "". It resolves symlinks in the program's folder, because a
// version manager may create a temporary symlink for each shell. It does not resolve the program itself, because an
// upgrade would delete the target.
func LookPath(name string) string {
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
