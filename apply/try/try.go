// Package try implements "mcpm try", which shows a server's trust and tools without a stack.
//
// It adds the server to a stack in a temporary folder, with a temporary home for mcpm, and plans a lock there.
package try

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mcpm/apply/author"
	"mcpm/apply/capture"
	"mcpm/guard/confine"
	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/finding"
	"mcpm/spec/host"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// emptyStack is the text of the temporary stack. Its policy only warns if OSV cannot be reached. The user has no stack
// in which to set that policy, and the risk is low because the server gets none of the user's files.
const emptyStack = `stack "try" {}
policy { advisories = "optional" }
`

// Result describes the server as a new entry of a lock.
type Result struct {
	change.Report
	// Blocks is the text that "mcpm add" would write.
	Blocks string `json:"blocks"`
	// Listed is false if the server did not list its tools.
	Listed bool `json:"listed"`
}

// Run tries a server. It reaches only the hosts in options.Network. secrets holds the real values that it gets, by the
// secret's name, and any other secret is a placeholder.
func Run(
	ctx context.Context, machine workspace.Host, options author.AddOptions, secrets map[string]string,
) (_ Result, err error) {
	if support := confine.Probe(); support.Level == confine.None && options.Server.URL == "" {
		return Result{}, remedy.With(fmt.Errorf("this machine has no sandbox to try a server in: %s", support.Why),
			`"mcpm add" and "mcpm plan" show its trust without running it`)
	}
	dir, err := os.MkdirTemp("", "mcpm-try-")
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, disk.RemoveTree(dir)) }()
	ws, err := newWorkspace(machine, dir)
	if err != nil {
		return Result{}, err
	}
	added, err := author.Add(ctx, ws, options)
	if err != nil {
		return Result{}, err
	}
	planned, err := plan.NewLock(ctx, ws, resource.LockOptions{})
	if err := cmp.Or(err, planned.Failures.Err()); err != nil {
		return Result{}, err
	}
	if planned.BlocksWrite() {
		return Result{Report: planned.Report}, nil
	}
	result, err := listTools(ctx, ws, planned, options, secrets)
	result.Blocks = added.Text
	return result, err
}

// newWorkspace creates a project with an empty stack in dir, and a home for mcpm next to it.
func newWorkspace(machine workspace.Host, dir string) (*workspace.Workspace, error) {
	dir, err := disk.Resolve(dir)
	if err != nil {
		return nil, err
	}
	machine.Home = state.Home(filepath.Join(dir, "home"))
	root := filepath.Join(dir, "project")
	err = disk.Write(filepath.Join(root, stack.FileName), []byte(emptyStack), disk.Private)
	return machine.At(root), err
}

// listTools installs the planned server and captures its tools, with the hosts and secrets that the user gave.
func listTools(
	ctx context.Context, ws *workspace.Workspace, planned plan.LockPlan, options author.AddOptions,
	secrets map[string]string,
) (Result, error) {
	name := options.Server.Name
	spec := planned.Desired.CaptureSpecs[name]
	for _, text := range options.Network {
		pattern, _ := host.Parse(text) // Evaluating the stack has validated these hosts.
		spec.Network = append(spec.Network, pattern)
	}
	spec.Secrets = secrets
	planned.Desired.CaptureSpecs[name] = spec
	captured, err := capture.Tools(ctx, ws, planned.Desired, []string{name}, nil)
	if err := cmp.Or(err, captured.NotInstalled.Err()); err != nil {
		return Result{}, err
	}
	planned, err = planned.WithCaptures(ctx, captured.Captures, nil)
	result := Result{Report: planned.Report, Listed: captured.Captures[name].Digest != ""}
	// Add the cause of a failure, and replace its usual remedy, which names commands for a stack.
	result.Findings = captured.AddCauses(result.Findings)
	if index := slices.IndexFunc(result.Findings, isUnlisted); index >= 0 {
		result.Findings[index].Remedy = "If it needs arguments, put them after --. If it needs a token or its service, " +
			"give it --secret VARIABLE or --network HOST."
	}
	return result, err
}

func isUnlisted(found finding.Finding) bool { return found.Rule == finding.ToolsUnchecked }
