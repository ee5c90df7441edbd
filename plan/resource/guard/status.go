package guard

import (
	"fmt"
	"time"

	"mcpm/guard/local"
	"mcpm/plan/resource"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// ReportStatus adds the tools that the guards withhold, and warns about each guard that is paused.
func (*Kind) ReportStatus(s *resource.Status) error {
	approvals, err := local.ApprovalFile(s.Workspace.Home).Load()
	if err != nil {
		return err
	}
	for _, server := range sorted.Keys(s.Applied.Servers) {
		if name, _ := s.Applied.GuardOf(server); name == "" {
			continue
		}
		address := addr.Server(server)
		if until := approvals.Unexpired(time.Now()).PausedUntil(server); !until.IsZero() {
			s.Findings = append(s.Findings, finding.Finding{
				Rule: finding.GuardPaused, Severity: finding.Warning, Address: address,
				Message: fmt.Sprintf("%s has its guard paused until %s", address, until.Local().Format(time.DateTime)),
				Remedy:  `"mcpm guard pause --for 0" ends that.`,
			})
		}
		withheld, err := local.WithheldFromStack(s.Workspace.Checkout, s.Applied, server)
		if err != nil {
			return err
		}
		if len(withheld.Changes) == 0 {
			continue
		}
		s.Withheld[address] = withheld.Changes
		s.Findings = append(s.Findings, finding.Finding{
			Rule: finding.DefinitionHeld, Severity: finding.Warning, Address: address,
			Message: fmt.Sprintf("%s has definitions that differ from their pins; an enforcing guard withholds them",
				address),
			Remedy: fmt.Sprintf(`To accept it for the team, run "mcpm lock --probe %s", apply and commit; `+
				`for this machine alone, "mcpm guard accept %s".`, address, server),
		})
	}
	return nil
}
