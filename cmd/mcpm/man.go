package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

func manCommand() command {
	return command{
		name: "man", operands: "DIR", minOperands: 1, maxOperands: 1,
		summary: "write the manual pages",
		about:   "Writes mcpm.1, and a page for each command made from its help, into DIR.",
		example: "mcpm man ~/.local/share/man/man1",
		bind: func(*app, *pflag.FlagSet) action {
			return func(_ context.Context, operands []string) error {
				dir, err := filepath.Abs(operands[0])
				if err != nil {
					return err
				}
				pages := []*manPage{overviewPage()}
				for _, c := range commands() {
					pages = append(pages, c.page())
				}
				for _, page := range pages {
					if err := disk.Write(filepath.Join(dir, page.name+".1"), []byte(page.String()), disk.Shared); err != nil {
						return remedy.With(fmt.Errorf("cannot write the manual into %s: %w", dir, err),
							"Name a folder that you can write to")
					}
				}
				return nil
			}
		},
	}
}

func overviewPage() *manPage {
	page := newManPage("mcpm", purpose, "mcpm [-C DIR] COMMAND")
	page.section("DESCRIPTION", "The stack is the nearest stack.hcl at or above DIR, or the current folder.")
	page.section("COMMANDS")
	for _, c := range commands() {
		page.item(c.pageName()+"(1)", c.summary)
	}
	page.section("EXIT STATUS")
	page.item("0", "All is well.")
	page.item(fmt.Sprint(int(exitError)), "An error.")
	page.item(fmt.Sprint(int(exitChanges)), "There are changes or drift.")
	page.item(fmt.Sprint(int(exitRefused)), "Policy refuses, or a finding is an error.")
	return page
}

func (c command) pageName() string { return "mcpm-" + strings.ReplaceAll(c.name, " ", "-") }

func (c command) page() *manPage {
	page := newManPage(c.pageName(), c.summary, strings.TrimPrefix(c.usage(), "Usage: "))
	page.section("DESCRIPTION", c.about)
	heading := ".SH OPTIONS\n"
	describeFlags(c.flags(), func(spelling, usage string) {
		page.WriteString(heading)
		page.item(spelling, usage)
		heading = ""
	})
	fmt.Fprintf(page, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(c.example))
	page.section("SEE ALSO", "mcpm(1)")
	return page
}

// manPage is a page in roff. It has no date, so that a release is the same whenever it is built.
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

// roff keeps text from being read as markup, and its punctuation fit to be copied into a shell.
func roff(text string) string {
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.",
		"\n\\&.")
	return escape.Replace("\n" + text)[1:]
}
