package apply

import (
	"context"
	"fmt"
	"slices"

	"mcpm/apply/txn"
	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/resource/client"
	"mcpm/plan/resource/server"
	"mcpm/providers/state"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// Rollback undoes the last apply in this checkout. If that apply was interrupted, only its partial writes are undone,
// and the apply before it is kept.
func (s *Session) Rollback(ctx context.Context) (Result, error) {
	return s.run(ctx, "rollback", func(recovered txn.Recovered) (proposal, error) {
		if recovered == txn.RecoveredApply {
			return proposal{report: change.NewReport(nil, nil)}, nil
		}
		rollback, err := s.PlanRollback(s.otherOwner)
		if err != nil {
			return proposal{}, err
		}
		report, err := s.rollbackReport(rollback)
		commit := func(result *Result) error {
			if err := s.CommitRollback(ctx, rollback); err != nil {
				return err
			}
			if err := s.forgetUndoneSwitches(rollback.Earlier); err != nil {
				return err
			}
			status, err := plan.Status(ctx, s.ws, nil)
			matchesStack := err == nil && !status.Pending
			s.ws.Checkout.SetUpToDate(matchesStack)
			s.forgetProblems(report.Changes, rollback.Earlier)
			touchesClients := func(record state.Record) bool { return len(record.Files)+len(record.Skills) > 0 }
			if touchesClients(rollback.Current) || touchesClients(rollback.Earlier) {
				result.NextSteps = []string{"Restart the clients that are running."}
			}
			if !matchesStack {
				result.NextSteps = append(result.NextSteps,
					"Revert the stack and the lock in git, or the next apply makes the same changes again.")
			}
			return nil
		}
		return proposal{stack: rollback.Current.Stack, report: report, question: "Roll back?", commit: commit}, err
	})
}

// otherOwner returns a function that takes the name of an entry in the file, and returns the folder of another checkout
// that has applied the same entry, or "" if there is none.
func (s *Session) otherOwner(file state.ClientFile) func(name string) string {
	path := file.Snapshot.Path
	owners := client.FindOwners(s.ws, path)[path]
	return func(name string) string {
		owner := owners.BestMatch(name, file.Entry(name))
		if owner == nil || owner.Abandoned || !file.EntryEquals(name, &owner.Value) {
			return ""
		}
		return owner.Root
	}
}

// rollbackReport lists the reverse of the last apply's changes, with a finding for each entry that is not rolled
// back.
func (s *Session) rollbackReport(rollback txn.Rollback) (change.Report, error) {
	if err := plan.DecodeObjects(rollback.Changes); err != nil {
		return change.Report{}, err
	}
	var reversed []change.Change
	var findings []finding.Finding
	for _, c := range slices.Backward(rollback.Changes) {
		key := txn.EntryKey{Path: c.File(), Name: c.Address.EntryName()}
		// A skill has a copy in several folders, and counts as edited if any copy is.
		for _, side := range []change.Object{c.Before, c.After} {
			if object, inFolders := side.(change.InFolders); inFolders {
				for _, folder := range object.FolderPaths() {
					if rollback.Edited[txn.EntryKey{Path: folder}] {
						key.Path = folder
					}
				}
			}
		}
		undo, undoable := c.Reverse()
		switch {
		case rollback.Shared[key] != "":
			findings = append(findings, client.SharedEntryFinding(c.Address, rollback.Shared[key]))
		case rollback.Edited[key]:
			findings = append(findings, finding.Finding{
				Rule: finding.EntryChanged, Severity: finding.Warning, Address: c.Address,
				Message: fmt.Sprintf("%s was changed after the last apply, and stays as it is", c.Address),
				Remedy:  "Edit it in " + key.Path + `, or run "mcpm apply" or "mcpm destroy".`,
			})
		case undoable:
			undo.Wider = slices.Concat(plan.Wider(c.Address, rollback.Current, rollback.Earlier),
				client.Widenings(c.Address, c.After, c.Before))
			reversed = append(reversed, undo)
		}
	}
	forbidden, err := server.CheckMachinePolicy(s.ws, rollback.Earlier, restoredWithoutMcpm(reversed, rollback.Earlier))
	return change.NewReport(reversed, append(findings, forbidden...)), err
}

// restoredWithoutMcpm names the servers whose restored entries do not call mcpm. The machine's policy is checked for
// them now, because "mcpm run" never gets the chance.
func restoredWithoutMcpm(changes []change.Change, record state.Record) []string {
	var names []string
	for _, c := range changes {
		key := c.Address.EntryName()
		name := record.Files[c.File()].Entries[key].ServerName(key)
		restored := record.Servers[name]
		if c.Action != change.Delete && (restored.Direct || restored.Remote != nil && !restored.Bridged) {
			names = append(names, name)
		}
	}
	return sorted.Union(names)
}
