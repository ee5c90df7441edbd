package view

import (
	"fmt"

	"mcpm/apply"
	"mcpm/spec/addr"
)

// Switched prints the result of "mcpm enable" or "mcpm disable".
func (p Printer) Switched(server addr.Address, on bool, result apply.Result) {
	if on {
		p.Println(fmt.Sprintf("%s is on for you.", server))
	} else {
		p.Println(fmt.Sprintf(`%s is off for you. "mcpm enable %s" switches it on again.`, server, server.Name()))
	}
	p.Findings(result.TrialFindings)
	p.List("What is left for you to do:", result.NextSteps)
}
