package view

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/logs"
)

// Log prints entries of a server's log. A bar precedes the server's own lines, so that they cannot pass for mcpm's.
func (p Printer) Log(entries []logs.Entry) {
	for _, entry := range entries {
		text := span{bold, entry.Text}
		if entry.FromServer {
			text = span{plain, "| " + strings.ReplaceAll(entry.Text, "\t", "    ")}
		}
		p.line(span{faint, fmt.Sprintf("%s [%d] ", entry.Time.Local().Format(time.DateTime), entry.Process)}, text)
	}
}
