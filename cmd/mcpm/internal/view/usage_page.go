package view

import (
	_ "embed"
	"fmt"
	"io"

	"golang.org/x/net/html"

	"mcpm/plan/audit/usage"
	"mcpm/spec/printable"
)

// pageStart is the part of the page that is always the same.
//
//go:embed usage_page.html
var pageStart string

// UsagePage prints a report as one HTML page that has no script and loads nothing.
//
// The page is built from HTML nodes, so all text is escaped when it is rendered. It is not a template because
// html/template calls methods by name, which makes the linker keep every exported method of every dependency.
func (p Printer) UsagePage(report usage.Report) error {
	body := &html.Node{Type: html.ElementNode, Data: "body"}
	addText(body, "h1", "mcpm report")
	addText(body, "p", usageHeadline(report))
	for _, part := range p.sections(report) {
		addSection(addElement(body, "section"), part)
	}
	if _, err := io.WriteString(p.Out, pageStart); err != nil {
		return err
	}
	if err := html.Render(p.Out, body); err != nil {
		return err
	}
	_, err := io.WriteString(p.Out, "\n</html>\n")
	return err
}

func addSection(parent *html.Node, part section) {
	addText(parent, "h2", part.Title)
	if part.Note != "" {
		addText(parent, "p", part.Note)
	}
	for _, c := range part.Charts {
		if len(c.Bars) > 0 {
			addChart(addElement(parent, "figure"), c)
		}
	}
	if len(part.Rows) > 0 {
		table := addElement(parent, "table")
		header := addElement(table, "tr")
		for _, heading := range part.Headings {
			addText(header, "th", heading).Attr = []html.Attribute{{Key: "scope", Val: "col"}}
		}
		for _, cells := range part.Rows {
			row := addElement(table, "tr")
			for _, cell := range cells {
				addText(row, "td", cell)
			}
		}
	}
	if part.Code != "" {
		addElement(parent, "pre").AppendChild(&html.Node{Type: html.TextNode, Data: printable.Lines(part.Code)})
	}
}

// addChart draws a bar chart in which the longest bar has the full width. If no value exceeds 1, the values are
// drawn as fractions of the full width.
func addChart(figure *html.Node, c chart) {
	longest := 1.0
	for _, b := range c.Bars {
		longest = max(longest, b.Value)
	}
	addText(figure, "figcaption", c.Title)
	for _, b := range c.Bars {
		addText(figure, "span", b.Label)
		svg := addElement(figure, "svg", html.Attribute{Key: "aria-hidden", Val: "true"})
		addElement(svg, "rect", html.Attribute{Key: "width", Val: fmt.Sprintf("%.1f%%", 100*b.Value/longest)},
			html.Attribute{Key: "height", Val: "100%"})
		addText(figure, "span", b.Text)
	}
}

func addElement(parent *html.Node, tag string, attributes ...html.Attribute) *html.Node {
	element := &html.Node{Type: html.ElementNode, Data: tag, Attr: attributes}
	parent.AppendChild(element)
	return element
}

func addText(parent *html.Node, tag, text string) *html.Node {
	element := addElement(parent, tag)
	element.AppendChild(&html.Node{Type: html.TextNode, Data: printable.Line(text)})
	return element
}
