package hook

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/events"
	"mcpm/guard/frame"
	"mcpm/guard/marker"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// editTool is what the event log calls the file tools of every client.
const editTool = "edit"

// JudgeEdit objects if the arguments of a client's own file tool would write a redaction marker.
// Only the relay that issued a marker knows its value, so a hook cannot put that back.
func (g Guard) JudgeEdit(input []byte, now time.Time) *Objection {
	if !writesMarker(input) {
		return nil
	}
	return g.refuseMarker("edit", editTool, now)
}

func writesMarker(input []byte) bool {
	arguments, err := frame.Parse(input)
	if err != nil {
		return marker.Carried(string(input))
	}
	patch := arguments.Get("command")
	if patch == nil {
		return restore.New().Restore(restore.Call{Tool: editTool, Arguments: arguments}).Refusal != ""
	}
	// Codex gives a patch, which writes only the lines that it adds.
	for line := range strings.Lines(patch.Text()) {
		if added, ok := strings.CutPrefix(line, "+"); ok && marker.Carried(added) {
			return true
		}
	}
	return false
}

func (g Guard) refuseMarker(what, tool string, now time.Time) *Objection {
	const cause = "it has a redaction marker in the place of a value"
	g.Record(events.Event{Time: now.UTC(), Rule: marker.Rule, Action: guarding.Block, Tool: tool, Note: cause})
	return &Objection{
		Reason: fmt.Sprintf("mcpm guard refused this %s (%s): %s.\n%s", what, marker.Rule, cause, restore.Remedy),
	}
}
