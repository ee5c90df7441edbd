// Package configured implements "mcpm inventory". It lists the servers in the clients' files, and reports those
// that are not approved.
package configured

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/inventory"
	"mcpm/plan/pinning"
	"mcpm/plan/resource/client"
	"mcpm/plan/resource/skill"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// Options select the files to read in addition to the checkout's own.
type Options struct {
	// IncludeHome also reads the user's personal files, and Configs names further files to read.
	IncludeHome bool
	Configs     []string
	// ApprovedList is the path of a list of approved servers, which is used instead of the stack.
	ApprovedList string
	Vars         map[string]string
}

// List lists the configured servers, and checks them against the approved ones.
func List(ctx context.Context, ws *workspace.Workspace, options Options) (inventory.Report, error) {
	scan := inventory.Options{Machine: ws.Machine, Root: ws.Root(), IncludeHome: options.IncludeHome}
	checker := inventory.Checker{Root: ws.Root()}
	var approvedSkills *inventory.ApprovedSkills
	var pluginPolicies inventory.PluginPolicies
	var err error
	if options.ApprovedList != "" {
		checker.Approved, err = inventory.ReadApproved(options.ApprovedList)
		if err != nil {
			return inventory.Report{}, err
		}
	} else if ws.HasStack() {
		cfg, err := config.Load(ctx, ws, options.Vars)
		if err != nil {
			return inventory.Report{}, err
		}
		checker.Approved = inventory.ApprovedByStack(cfg.Stack, ws.Expand, cfg.Rules.RequiresLauncher)
		scan.ExtraSources = client.CustomConfigFiles(ws, cfg.Clients, options.IncludeHome)
		approveOwnEntries(ws, checker.Approved, cfg)
		approvedSkills, pluginPolicies = ownSkills(ws, cfg), client.PluginPolicies(*cfg.Rules)
		if options.IncludeHome {
			// The entries of a damaged record count as unapproved.
			checker.Approved.OtherRecords, _ = ws.Home.Records(ws.Root())
			approvedSkills.OtherRecords = checker.Approved.OtherRecords
		}
	}
	for _, path := range options.Configs {
		path, err = filepath.Abs(path)
		if err != nil || !disk.Exists(path) {
			return inventory.Report{}, remedy.With(fmt.Errorf("there is no file %s", path),
				"Give --config the path of a client's file")
		}
		scan.ExtraSources = append(scan.ExtraSources, clients.Source{Path: path})
	}
	report := checker.Report(inventory.Scan(scan))
	report.Skills = inventory.ScanSkills(scan)
	if approvedSkills != nil {
		report.Findings = append(report.Findings, approvedSkills.Check(report.Skills)...)
	}
	plugins := checker.CheckPlugins(inventory.ScanPlugins(scan), pluginPolicies)
	report.PluginServers, report.PluginSkills = plugins.Servers, plugins.Skills
	report.Findings = append(report.Findings, plugins.Findings...)
	finding.Sort(report.Findings)
	report.FormatVersion, report.IncludesHome = change.FormatVersion, options.IncludeHome
	return report, nil
}

// approveOwnEntries approves the entries that an apply would write. If the lock cannot be read, it approves none.
func approveOwnEntries(ws *workspace.Workspace, approved *inventory.Approved, cfg config.Config) {
	const repair = false
	current, err := pinning.Read(ws.Repo, ws.Root(), repair)
	if err != nil {
		return
	}
	// Drop the sandboxes, because they affect no entry, and checking the machine's support for them would start a
	// process.
	unconfined := *cfg.Stack
	unconfined.Confines = nil
	cfg.Stack, cfg.Defaults = &unconfined, &unconfined
	desired, _ := plan.DesiredWithPins(ws, cfg, current.Set())
	for _, file := range desired.Record.Files {
		for name, entry := range file.Entries {
			index := slices.IndexFunc(approved.Declared, func(declared inventory.DeclaredServer) bool {
				return declared.Server == entry.ServerName(name)
			})
			if index >= 0 && !clients.IsHook(name) {
				approved.Declared[index].ManagedEntries = append(approved.Declared[index].ManagedEntries, entry.Value)
			}
		}
	}
}

// ownSkills approves the locked and the applied version of each skill that the stack declares.
func ownSkills(ws *workspace.Workspace, cfg config.Config) *inventory.ApprovedSkills {
	const repair = false
	current, _ := pinning.Read(ws.Repo, ws.Root(), repair) // A lock or a record that cannot be read approves nothing.
	applied, _ := ws.Checkout.Record()
	locked, declared := current.Skills(), state.NewRecord(ws.Root(), cfg.Name)
	for _, s := range cfg.Skills {
		declared.Skills[s.Name] = state.Skill{Pin: lock.Pin{Source: s.Source(), Contents: locked[s.Name].Pin.Contents}}
	}
	approved := skill.Approved(ws, declared, cfg.Rules.UnmanagedSkills())
	for name, versions := range approved.Declared {
		approved.Declared[name] = append(versions, applied.Skills[name].Pin.Contents)
	}
	return &approved
}
