package server

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/permit"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/managed"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// ReportStatus gives each server a row, and marks those that lack their program or that a policy forbids.
func (*Kind) ReportStatus(s *resource.Status) error {
	s.RowKinds = append(s.RowKinds, addr.KindServer)
	enabled := slices.DeleteFunc(sorted.Keys(s.Applied.Servers), func(name string) bool {
		return s.Applied.Servers[name].Disabled
	})
	refusals, err := CheckMachinePolicy(s.Workspace, s.Applied, enabled)
	s.Findings = append(s.Findings, refusals...)
	for _, found := range s.Findings {
		stops := found.Rule == finding.ProgramMissing || found.Severity == finding.Error
		if stops && found.Address.Kind() == addr.KindServer {
			s.Mark(change.CannotStart, found.Address)
		}
	}
	return err
}

// CheckMachinePolicy returns the machine policy's refusals for the named servers in a record.
func CheckMachinePolicy(
	ws *workspace.Workspace, record state.Record, servers []string,
) (findings []finding.Finding, err error) {
	if len(servers) == 0 {
		return nil, nil
	}
	policies, err := managed.Policies()
	for _, name := range servers {
		for _, machinePolicy := range policies {
			findings = slices.Concat(findings, permit.Forbids(machinePolicy, record, name, ws.Machine.Home))
		}
	}
	return findings, err
}

func failedStartObstacle(server addr.Address, failed state.FailedStart) resource.Obstacle {
	cause, advice, _ := strings.Cut(failed.Cause, "\n")
	advice = cmp.Or(strings.ReplaceAll(advice, "\n", ". "),
		fmt.Sprintf(`"mcpm logs %s" shows what the server wrote`, server.Name()))
	return resource.Obstacle{Affects: []addr.Address{server}, Condition: change.StartFailed, Finding: finding.Finding{
		Rule: finding.StartFailed, Severity: finding.Warning, Address: server,
		Message: fmt.Sprintf("%s failed its last start, at %s: %s", server, failed.At.Local().Format(time.DateTime), cause),
		Remedy:  advice + `. "mcpm doctor --handshake" tries it again.`,
	}}
}
