package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/change"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

const (
	// maxTableSize is counted in bytes.
	maxTableSize = 12_000
	// maxCellLength is counted in characters, and applies to each widening separately.
	maxCellLength     = 120
	maxWideningsInRow = 5
)

var actionNotes = map[change.Action]string{change.Create: " (new)", change.Delete: " (removed)"}

// summaryRow is what the table says about one resource.
type summaryRow struct {
	address addr.Address
	action  change.Action
	cells   []change.Cell
	// widenings describes each way in which the resource gets more access or a looser check.
	widenings []string
}

// summaryRows returns a row for each change whose kind supplies one, and for each resource that gets wider. What a
// group, such as a sandbox, newly allows goes into the rows of its members, even if they have not changed themselves.
func summaryRows(changes []change.Change) (rows []*summaryRow) {
	rowOf := func(address addr.Address) *summaryRow {
		if i := slices.IndexFunc(rows, func(r *summaryRow) bool { return r.address == address }); i >= 0 {
			return rows[i]
		}
		rows = append(rows, &summaryRow{address: address})
		return rows[len(rows)-1]
	}
	for _, c := range changes {
		if object, hasRow := cmp.Or(c.After, c.Before).(change.Summarized); hasRow {
			row := rowOf(c.Address)
			row.action, row.cells = c.Action, object.Row(c)
		}
		for _, widening := range c.Wider {
			for _, address := range affectedBy(c, widening) {
				row, text := rowOf(address), widening
				if address != c.Address {
					text = c.Address.String() + ": " + strings.TrimPrefix(widening, address.String()+" ")
				}
				row.widenings = append(row.widenings, text)
			}
		}
	}
	return rows
}

// affectedBy returns the resources in whose rows a widening belongs. For a block with members, such as a confine block,
// that is the member that the widening names, or else all of them. Otherwise it is the changed resource itself.
func affectedBy(c change.Change, widening string) []addr.Address {
	for _, member := range c.Members() {
		if strings.HasPrefix(widening, member.String()+" ") {
			return []addr.Address{member}
		}
	}
	if group, isGroup := c.After.(change.Group); isGroup && len(group.Members()) > 0 {
		return group.Members()
	}
	return []addr.Address{c.Address}
}

// summaryTable returns the Markdown table that starts a comment, or "" if no change has a row.
func summaryTable(changes []change.Change) string {
	rows := summaryRows(changes)
	if len(rows) == 0 {
		return ""
	}
	var columns []string
	for _, row := range rows {
		for _, cell := range row.cells {
			if !slices.Contains(columns, cell.Heading) {
				columns = append(columns, cell.Heading)
			}
		}
	}
	table := "\n" + tableLine(slices.Concat([]string{"Resource"}, columns, []string{"Wider"})) +
		tableLine(slices.Repeat([]string{"---"}, len(columns)+2))
	for i, row := range rows {
		line := tableLine(row.format(columns))
		if len(table)+len(line) > maxTableSize {
			return table + fmt.Sprintf("\n**The table leaves out %s.**\n", Count(len(rows)-i, "row"))
		}
		table += line
	}
	return table
}

func tableLine(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// format returns the row's cells in Markdown: the address, one for each of columns, and the widenings.
func (r *summaryRow) format(columns []string) []string {
	cells := make([]string, len(columns))
	for _, cell := range r.cells {
		cells[slices.Index(columns, cell.Heading)] = codeSpan(cell.Text)
	}
	var widenings []string
	for _, widening := range r.widenings[:min(len(r.widenings), maxWideningsInRow)] {
		widenings = append(widenings, codeSpan(widening))
	}
	if omitted := len(r.widenings) - len(widenings); omitted > 0 {
		widenings = append(widenings, fmt.Sprintf("**and %d more**", omitted))
	}
	return slices.Concat([]string{codeSpan(r.address.String()) + actionNotes[r.action]}, cells,
		[]string{strings.Join(widenings, "<br>")})
}

// spanEnders replaces the two characters that could end a code span or a cell. Renderers disagree about how to
// escape them.
var spanEnders = strings.NewReplacer("`", "'", "|", "¦")

// codeSpan returns text as inline code, in which it cannot become a link, an image or a mention. It cuts the middle
// out of a long text, because the end of "old → new" matters as much as the start.
func codeSpan(text string) string {
	characters := []rune(spanEnders.Replace(printable.Line(text)))
	if len(characters) > maxCellLength {
		characters = slices.Replace(characters, maxCellLength/2, len(characters)-maxCellLength/2, '…')
	}
	if len(characters) == 0 {
		return ""
	}
	return "`" + string(characters) + "`"
}
