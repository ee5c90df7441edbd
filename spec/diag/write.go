package diag

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// style holds the parameters of the ANSI escape sequence that colours text.
type style string

const (
	plain  style = ""
	red    style = "1;31"
	yellow style = "1;33"
)

func (s style) paint(text string) string {
	if s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// Write shows the diagnostics to a person, in source order.
func (e *Error) Write(w io.Writer, color bool) {
	texts := make(map[string]string, len(e.Files))
	for _, file := range e.Files {
		texts[file.Name] = string(file.Text())
	}
	for i, diagnostic := range e.sorted() {
		if i > 0 {
			fmt.Fprintln(w)
		}
		label, accent := "Error:", red
		if diagnostic.Severity == hcl.DiagWarning {
			label, accent = "Warning:", yellow
		}
		if !color {
			accent = plain
		}
		item := newItem(diagnostic)
		fmt.Fprintln(w, accent.paint(label), item.Summary)
		if subject := diagnostic.Subject; subject != nil {
			fmt.Fprintf(w, "  %s\n", item.location())
			writeSource(w, texts[subject.Filename], *subject, accent)
		}
		fmt.Fprintf(w, "  %s\n", strings.ReplaceAll(item.Detail, "\n", "\n  "))
	}
}

// writeSource shows the line on which subject starts, and underlines subject.
func writeSource(w io.Writer, text string, subject hcl.Range, accent style) {
	if subject.Empty() && subject.Start.Byte == 0 {
		return // The problem concerns the whole file.
	}
	line := lineAt(text, subject)
	number := strconv.Itoa(subject.Start.Line)
	switch whole := line.before + line.marked + line.after; {
	case strings.TrimSpace(whole) == "":
	case mayHoldSecret(whole):
		fmt.Fprintf(w, "  %s | (not shown: this line may hold a secret)\n", number)
	default:
		line = line.forDisplay()
		carets := strings.Repeat("^", max(1, displayWidth(line.marked)))
		fmt.Fprintf(w, "  %s | %s%s%s\n", number, line.before, line.marked, line.after)
		fmt.Fprintf(w, "  %*s | %*s%s\n", len(number), "", displayWidth(line.before), "", accent.paint(carets))
	}
}
