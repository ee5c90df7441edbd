package view

import (
	"strings"

	"mcpm/plan/importer"
	"mcpm/spec/stack"
)

// StackText prints a heading and some lines of a stack file. It prints nothing if text is empty.
func (p Printer) StackText(heading, text string) {
	if text != "" {
		p.List(heading, strings.Split(text, "\n"))
	}
}

// Import prints the added servers, and the conflicts, skipped entries and notes.
func (p Printer) Import(report importer.Report) {
	switch {
	case len(report.Servers) == 0 && len(report.Skills) > 0:
	case len(report.Servers) == 0 && len(report.Skipped)+len(report.Conflicts) > 0:
		p.Println("Added no server.")
	case len(report.Servers) == 0:
		p.Println("Found no server to add in the files that mcpm knows; \"mcpm inventory --include-home\" lists them.")
	default:
		rows := [][]span{headings("server", "runs", "from")}
		for _, server := range report.Servers {
			rows = append(rows, []span{{green, server.Name}, {plain, server.Runs}, {plain, strings.Join(server.From, ", ")}})
		}
		p.table(rows)
	}
	if len(report.Skills) > 0 {
		rows := [][]span{headings("skill", "source", "from")}
		for _, skill := range report.Skills {
			rows = append(rows, []span{{green, skill.Name}, {plain, skill.Source}, {plain, strings.Join(skill.From, ", ")}})
		}
		p.table(rows)
	}
	p.List("Conflicts:", report.Conflicts)
	p.List("Not imported:", report.Skipped)
	p.List("Notes:", report.Notes)
	if report.DryRun {
		p.StackText("Would add to "+stack.FileName+":", report.Text)
		p.List("Would store the values of:", report.Stored)
		return
	}
	p.List("Stored in the secret store, and taken out of each entry that the next apply replaces:", report.Stored)
	p.List("Before you apply, give the other secrets their values with:", secretCommands(report.Unset))
	if report.Changed {
		p.line()
		p.Println("Wrote " + p.stackFile() + `. No client has changed yet. Read the file, then run "mcpm apply".`)
	}
}
