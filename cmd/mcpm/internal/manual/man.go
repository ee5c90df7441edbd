package manual

import (
	"fmt"
	"strings"
)

// Pages returns the manual pages, by file name.
func Pages(all []Command) map[string]string {
	pages := map[string]string{"mcpm.1": overviewPage(all).String()}
	for _, c := range all {
		pages[c.pageName()+".1"] = c.page().String()
	}
	return pages
}

func overviewPage(all []Command) *manPage {
	page := newManPage("mcpm", purpose, "mcpm [-C DIR] COMMAND")
	page.section("DESCRIPTION", "The stack is the nearest stack.hcl at or above DIR, or the current folder.")
	page.section("COMMANDS")
	for _, c := range all {
		page.item(c.pageName()+"(1)", c.Summary)
	}
	page.section("EXIT STATUS")
	page.item("0", "All is well.")
	page.item("1", "An error.")
	page.item("2", "There are changes or drift.")
	page.item("3", "Policy refuses, or a finding is an error.")
	return page
}

func (c Command) pageName() string { return "mcpm-" + strings.ReplaceAll(c.Name, " ", "-") }

func (c Command) page() *manPage {
	page := newManPage(c.pageName(), c.Summary, strings.TrimPrefix(c.Usage(), "Usage: "))
	page.section("DESCRIPTION", c.LongHelp)
	heading := ".SH OPTIONS\n"
	describeFlags(c.Flags, func(flagText, usage string) {
		page.WriteString(heading)
		page.item(flagText, usage)
		heading = ""
	})
	fmt.Fprintf(page, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(c.Example))
	page.section("SEE ALSO", "mcpm(1)")
	return page
}

// manPage is a manual page in roff. It has no date, so that builds are reproducible.
type manPage struct {
	strings.Builder
	name string
}

func newManPage(name, summary, synopsis string) *manPage {
	page := &manPage{name: name}
	fmt.Fprintf(page, ".TH %s 1 \"\" mcpm \"User Commands\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", strings.ToUpper(name),
		name, roff(summary))
	page.section("SYNOPSIS", synopsis)
	return page
}

func (p *manPage) section(title string, texts ...string) {
	fmt.Fprintf(p, ".SH %s\n", title)
	for _, text := range texts {
		fmt.Fprintln(p, roff(text))
	}
}

func (p *manPage) item(term, text string) {
	fmt.Fprintf(p, ".TP\n\\fB%s\\fR\n%s\n", roff(term), roff(text))
}

// roff escapes text, so that it is not read as markup and its punctuation can be copied into a shell.
func roff(text string) string {
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.",
		"\n\\&.")
	// A dot at the start of a line is markup. The added line break lets the first line be escaped like the others.
	return escape.Replace("\n" + text)[1:]
}
