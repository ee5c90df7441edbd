package view

import (
	_ "embed"
	"html/template"

	"mcpm/plan/audit/usage"
	"mcpm/spec/printable"
)

//go:embed usage_page.html
var usagePage string

// UsagePage prints a report as one HTML page that has no script and loads nothing.
func (p Printer) UsagePage(made usage.Report) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"line": printable.Line, "lines": printable.Lines,
	}).Parse(usagePage)
	if err != nil {
		return err
	}
	return page.Execute(p.Out, struct {
		Headline string
		Sections []section
	}{usageHeadline(made), p.sections(made)})
}

// Percent is a bar's length, of the longest. Bars that are shares are drawn against the whole.
func (c chart) Percent(b bar) float64 {
	longest := 1.0
	for _, other := range c.Bars {
		longest = max(longest, other.Value)
	}
	return 100 * b.Value / longest
}
