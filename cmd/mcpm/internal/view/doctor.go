package view

import (
	"fmt"
	"slices"

	"mcpm/plan/audit/doctor"
	"mcpm/spec/finding"
)

// Diagnosis prints the servers that were started, the number of problems, and the findings.
func (p Printer) Diagnosis(diagnosis doctor.Diagnosis) {
	rows := [][]span{headings("started", "tools", "time")}
	for _, handshake := range diagnosis.Handshakes {
		tools := span{red, "failed"}
		if handshake.Tools != nil {
			tools = span{green, fmt.Sprint(*handshake.Tools)}
		}
		rows = append(rows, []span{
			{plain, handshake.Address.String()}, tools, {plain, fmt.Sprintf("%d ms", handshake.Milliseconds)},
		})
	}
	if len(rows) > 1 {
		p.table(rows)
		p.line()
	}
	problems := len(slices.DeleteFunc(slices.Clone(diagnosis.Findings), func(f finding.Finding) bool {
		return f.Severity == finding.Info
	}))
	p.line(span{bold, fmt.Sprintf("Found %s among %s in %s.", Count(problems, "problem"),
		Count(diagnosis.EntryCount, "configured server"), Count(diagnosis.FileCount, "file"))})
	if len(rows) == 1 && diagnosis.EntryCount > 0 {
		p.Println("No server was started; --handshake does that.")
	}
	p.Findings(diagnosis.Findings)
}
