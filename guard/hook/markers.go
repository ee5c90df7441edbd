package hook

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/events"
	"mcpm/guard/frame"
	"mcpm/guard/marker"
	"mcpm/guard/restore"
	"mcpm/spec/guarding"
)

// editTool is the tool name that the event log uses for every client's file tools.
const editTool = "edit"

// CheckEdit objects if a client's own file tool would write a redaction marker. A hook cannot restore the value,
// because only the relay that issued the marker knows it. call describes the edit for the flow rule, and is nil if that
// rule is off. input is the tool's arguments in JSON. The result is nil if there is no objection.
func (g Guard) CheckEdit(input []byte, call *flow.Call, now time.Time) *Objection {
	if writesMarker(input) {
		return g.refuseMarker("edit", editTool, now)
	}
	if call != nil {
		const strict = false
		g.Flow.Check(call, strict) // An edit sends nothing, but the session notes what the file will hold.
	}
	return nil
}

// writesMarker reports whether a file tool's input has a redaction marker in the place of a value.
func writesMarker(input []byte) bool {
	arguments, err := frame.Parse(input)
	if err != nil {
		return marker.UsedAsValue(string(input))
	}
	patch := arguments.Get("command")
	if patch == nil {
		return restore.New().Restore(restore.Call{Tool: editTool, Arguments: arguments}).Refusal != ""
	}
	// The Codex client passes a patch in "command", and only the patch's added lines are written.
	for line := range strings.Lines(patch.Text()) {
		if added, ok := strings.CutPrefix(line, "+"); ok && marker.UsedAsValue(added) {
			return true
		}
	}
	return false
}

// refuseMarker logs the refusal of a command or an edit that holds a marker. subject is "command" or "edit", for the
// message.
func (g Guard) refuseMarker(subject, tool string, now time.Time) *Objection {
	const cause = "it has a redaction marker in the place of a value"
	g.Record(events.Event{Time: now.UTC(), Rule: marker.Rule, Action: guarding.Block, Tool: tool, Note: cause})
	return &Objection{
		Reason: fmt.Sprintf("mcpm guard refused this %s (%s): %s.\n%s", subject, marker.Rule, cause, restore.Remedy),
	}
}
