// Package view formats the results of commands as terminal text, Markdown and HTML.
//
// It works from the same values that are printed as JSON, so the formats cannot disagree. Control characters are
// escaped in everything that it prints.
package view

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpm/providers/disk"
	"mcpm/spec/finding"
	"mcpm/spec/lazy"
	"mcpm/spec/printable"
	"mcpm/spec/stack"
)

// Printer writes results to Out.
type Printer struct {
	Out   io.Writer
	Color bool
	// Full shows every detail of new resources.
	Full bool
	// Personal is true if the output is about the personal stack, so that the commands in it need -g.
	Personal bool
	// Paths below Root are shown relative to it, and paths below Home start with ~.
	Root, Home string
	Now        time.Time
}

// stackCommand matches advice to run a command that works on a stack.
var stackCommand = lazy.Regexp(`(^\s*|")mcpm (add|apply|call|destroy|doctor|lock|login|logs|outdated|plan|remove|` +
	`rollback|secret|status|verify|why)\b`)

// style is the parameter of an ANSI colour sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// span is text in one style. Only [Printer.line] writes spans, so that all text is escaped in one place.
type span struct {
	style style
	text  string
}

func (p Printer) line(spans ...span) {
	var line strings.Builder
	for _, s := range spans {
		if text := printable.Line(s.text); p.Color && s.style != plain && text != "" {
			fmt.Fprintf(&line, "\x1b[%sm%s\x1b[0m", s.style, text)
		} else {
			line.WriteString(text)
		}
	}
	fmt.Fprintln(p.Out, strings.TrimRight(line.String(), " "))
}

// Println prints one line of mcpm's own text.
func (p Printer) Println(text string) {
	if p.Personal {
		text = stackCommand().ReplaceAllString(text, "${1}mcpm -g $2")
	}
	p.line(span{plain, text})
}

// List prints a blank line, a heading and the items. It prints nothing if there are no items.
func (p Printer) List(heading string, items []string) {
	if len(items) == 0 {
		return
	}
	p.line()
	p.line(span{bold, heading})
	for _, item := range items {
		p.Println("  " + item)
	}
}

// Findings prints each finding after a blank line. Adjacent findings that differ only in their address are printed
// once.
func (p Printer) Findings(findings []finding.Finding) {
	for len(findings) > 0 {
		first := findings[0]
		var others []string
		for findings = findings[1:]; len(findings) > 0 && differOnlyInAddress(first, findings[0]); findings = findings[1:] {
			others = append(others, findings[0].Address.String())
		}
		p.line()
		p.heading(first)
		for _, line := range first.Output {
			p.line(span{plain, "  | " + line})
		}
		if len(others) > 0 {
			p.Println("  The same goes for " + strings.Join(others, ", ") + ".")
		}
		p.advice(first)
	}
}

// differOnlyInAddress reports whether two findings say the same about different resources.
func differOnlyInAddress(a, b finding.Finding) bool {
	messageWithoutName := func(found finding.Finding) string {
		text := strings.TrimPrefix(found.Message, found.Address.String())
		return strings.ReplaceAll(text, "."+found.Address.Name()+" ", " ")
	}
	// The remedy for a missing secret names that secret. The name is ignored, since one example serves for all of them.
	remedy := func(found finding.Finding) string {
		return strings.Replace(advice(found), "secret set "+found.Address.Name(), "", 1)
	}
	return a.Rule == b.Rule && slices.Equal(a.Output, b.Output) && a.Severity == b.Severity && remedy(a) == remedy(b) &&
		slices.Equal(a.Lines, b.Lines) && messageWithoutName(a) == messageWithoutName(b)
}

// Finding prints a finding with its rule and remedy.
func (p Printer) Finding(found finding.Finding) {
	p.heading(found)
	p.advice(found)
}

func (p Printer) advice(found finding.Finding) {
	p.Println("  " + advice(found))
	for _, line := range found.Lines {
		p.Println("    " + line)
	}
}

// advice returns a finding's remedy or, if a waiver accepts the finding, the waiver's reason.
func advice(found finding.Finding) string {
	if found.Waiver != nil {
		return fmt.Sprintf("Accepted until %s: %s", found.Waiver.Until, found.Waiver.Reason)
	}
	return found.Remedy
}

func (p Printer) heading(found finding.Finding) {
	label := span{cyan, "Note: "}
	switch {
	case found.Waiver != nil:
		label.text = "Waived: "
	case found.Severity == finding.Warning:
		label = span{yellow, "Warning: "}
	case found.Severity == finding.Error:
		label = span{red, "Error: "}
	}
	p.line(label, span{plain, found.Message}, span{faint, " (" + string(found.Rule) + ")"})
}

// Error prints an error message. The first line states the problem, and any further lines give advice.
func (p Printer) Error(message string) {
	lines := strings.Split(strings.TrimRight(message, "\n"), "\n")
	p.line(span{red, "Error: "}, span{plain, lines[0]})
	for _, line := range lines[1:] {
		p.Println("  " + line)
	}
}

// stackFile names the stack's file. For the personal stack it gives the whole path, because the user did not choose
// that folder.
func (p Printer) stackFile() string {
	if relative, _ := disk.Within(p.Home, p.Root); p.Personal && relative != "" {
		return filepath.Join("~", relative, stack.FileName)
	}
	return stack.FileName
}

// path shortens a path for display. See [Printer.Root].
func (p Printer) path(path string) string {
	if relative, inside := disk.Within(p.Root, path); inside && p.Root != "" {
		return relative
	}
	if relative, inside := disk.Within(p.Home, path); inside && p.Home != "" {
		return filepath.Join("~", relative)
	}
	return path
}
