package view

import (
	"fmt"
	"strings"

	"mcpm/apply/selftest"
)

var outcomeStyles = map[selftest.Outcome]style{selftest.OK: green, selftest.Failed: red, selftest.Unchecked: yellow}

// SelfTest prints a line for each check, with the reason below one that did not pass. A reason that repeats the one
// above it is left out.
func (p Printer) SelfTest(report selftest.Report) {
	p.line(span{bold, fmt.Sprintf("System %s, sandbox %s", report.System, report.Sandbox.Level)})
	p.line()
	var lastReason string
	for _, check := range report.Checks {
		p.line(span{outcomeStyles[check.Outcome], fmt.Sprintf("%-11s", check.Outcome)},
			span{faint, fmt.Sprintf("%-24s", check.Name)}, span{plain, check.Claim})
		if check.Reason != lastReason {
			for line := range strings.Lines(check.Reason) {
				p.Println("           | " + strings.TrimSpace(line))
			}
		}
		lastReason = check.Reason
	}
	p.line()
	p.line(span{bold, fmt.Sprintf("%d ok, %d failed, %d unchecked.", report.Count(selftest.OK),
		report.Count(selftest.Failed), report.Count(selftest.Unchecked))})
}
