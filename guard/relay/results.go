package relay

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/relay/catalog"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// resultKeys are the members of a result that the relay reads. The first three hold definitions.
var resultKeys = [...]string{"tools", "prompts", "instructions", "nextCursor", "inputRequests"}

// result holds the members that resultKeys names.
type result struct{ tools, prompts, instructions, nextCursor, inputRequests frame.Value }

// readResult picks the members that the relay reads. unambiguous is false if one also occurs in another letter case.
func readResult(v frame.Value, index frame.Index) (r result, unambiguous bool) {
	var members [len(resultKeys)]frame.Value
	unambiguous = index.Pick(v, resultKeys[:], members[:])
	return result{members[0], members[1], members[2], members[3], members[4]}, unambiguous
}

// filterResult removes the withheld definitions from a server's reply or task notification, and counts the requests
// for input that it contains.
func (s *session) filterResult(msg *message) {
	body := msg.Result
	if !msg.isReply() {
		body = msg.Params
	}
	for range msg.Error.Get("data").Get("elicitations").Elements() {
		s.inputs.Count(&msg.findings, mcp.Elicit)
	}
	edits := s.filterBody(msg, body)
	if strings.HasPrefix(msg.Request, mcp.TaskPrefix) || msg.Request == mcp.TaskChanged {
		var taskResult [1]frame.Value
		if !body.Pick([]string{"result"}, taskResult[:]) {
			msg.findings = append(msg.findings, s.report.NewFinding(rule.FrameAmbiguous, keyInAnotherCase))
		}
		edits = append(edits, s.filterBody(msg, taskResult[0])...)
	}
	msg.edit(edits)
}

const keyInAnotherCase = "a key differs from the protocol's only in letter case"

// filterBody returns the edits that redact or remove the definitions in a result.
func (s *session) filterBody(msg *message, body frame.Value) (edits []frame.Edit) {
	r, unambiguous := readResult(body, msg.Index)
	if !unambiguous {
		msg.findings = append(msg.findings, s.report.NewFinding(rule.FrameAmbiguous, keyInAnotherCase))
		return nil
	}
	s.inputs.CountAll(&msg.findings, msg.Subject, body, r.inputRequests)
	if r.tools == nil && r.prompts == nil && r.instructions == nil {
		return nil
	}
	removals := body.Without(func(key, member frame.Value) bool {
		name := key.Text()
		if !slices.Contains(resultKeys[:3], name) || member.Kind() == frame.Null {
			return false
		}
		inner, keep := s.filterDefinitions(msg, name, member, hasMorePages(r.nextCursor, msg.ex))
		if keep {
			edits, msg.inspectedKey = append(edits, inner...), name
		}
		return !keep
	})
	return append(edits, removals...)
}

// hasMorePages reports whether a cursor points to another page. An empty cursor counts only in the stateless
// revision, because some older servers end a list with one.
func hasMorePages(cursor frame.Value, ex *exchange) bool {
	return cursor.Kind() == frame.String && (!cursor.Is("") || ex != nil && ex.stateless)
}

// filterDefinitions checks the tools, prompts or instructions in one member of a result. keep is false if the whole
// member must be removed.
func (s *session) filterDefinitions(
	msg *message, key string, member frame.Value, hasMore bool,
) (edits []frame.Edit, keep bool) {
	for _, list := range [...]*definitions{&s.tools, &s.prompts} {
		if key == list.Key && msg.Request == list.Method && member.Kind() == frame.Array {
			if catalog.IsTooLong(member) {
				msg.findings = append(msg.findings,
					s.report.NewFinding(rule.FrameTooLarge, fmt.Sprintf("it lists more than %d %s", rule.MaxEntries, key)))
				return nil, false
			}
			return s.checker().FilterPage(&list.Catalog, list.Entries, member, hasMore), true
		}
	}
	// Apart from those lists, only the instructions in a reply to a greeting are in their proper place.
	if key != "instructions" || msg.Request != mcp.Initialize && msg.Request != mcp.Discover ||
		member.Kind() != frame.String {
		found := s.report.NewFinding(rule.DefinitionMisplaced, "")
		found.Path = key
		s.report.Log(msg.Subject, found)
		return nil, false
	}
	const hasMoreInstructions = false
	status := s.Pins.Check(pins.Instructions, [][]byte{member}, hasMoreInstructions)[0]
	matched, redacted := s.checker().CheckDefinition(pins.Instructions, member, status)
	enforced := s.report.LogAndFilter(msg.Subject, matched)
	if findings.ShouldWithhold(enforced) {
		return nil, false
	}
	if findings.WithAction(enforced, guarding.Redact) != nil && redacted != nil {
		edits = append(edits, frame.Edit{Old: member, New: redacted})
	}
	return edits, true
}
