package relay

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
)

// resultKeys are the members of a result that the relay reads. The first three hold definitions.
var resultKeys = [...]string{"tools", "prompts", "instructions", "nextCursor", "inputRequests"}

// result holds the members that resultKeys names.
type result struct{ tools, prompts, instructions, nextCursor, inputRequests frame.Value }

func readResult(v frame.Value, index frame.Index) (r result, unambiguous bool) {
	var members [len(resultKeys)]frame.Value
	unambiguous = index.Pick(v, resultKeys[:], members[:])
	return result{members[0], members[1], members[2], members[3], members[4]}, unambiguous
}

// screenResult removes the withheld definitions from a server's reply or task notification, and counts the requests
// for input that it contains.
func (s *session) screenResult(p *transit) {
	body := p.Result
	if !p.isReply() {
		body = p.Params
	}
	for range p.Error.Get("data").Get("elicitations").Elements() {
		s.countInput(p, mcp.Elicit)
	}
	edits := s.screenBody(p, body)
	if strings.HasPrefix(p.method, mcp.TaskPrefix) || p.method == mcp.TaskChanged {
		var deferred [1]frame.Value
		if !body.Pick([]string{"result"}, deferred[:]) {
			p.findings = append(p.findings, s.finding(frameAmbiguous, keyInAnotherCase))
		}
		edits = append(edits, s.screenBody(p, deferred[0])...)
	}
	p.edit(edits)
}

const keyInAnotherCase = "a key is spelt in another case"

func (s *session) screenBody(p *transit, body frame.Value) (edits []frame.Edit) {
	r, unambiguous := readResult(body, p.Index)
	if !unambiguous {
		p.findings = append(p.findings, s.finding(frameAmbiguous, keyInAnotherCase))
		return nil
	}
	s.countInputRequests(p, body, r.inputRequests)
	if r.tools == nil && r.prompts == nil && r.instructions == nil {
		return nil
	}
	unwanted := body.Without(func(key, member frame.Value) bool {
		name := key.Text()
		if !slices.Contains(resultKeys[:3], name) || member.Kind() == frame.Null {
			return false
		}
		inner, keep := s.screenDefinitions(p, name, member, hasMorePages(r.nextCursor, p.ex))
		if keep {
			edits, p.screenedKey = append(edits, inner...), name
		}
		return !keep
	})
	return append(edits, unwanted...)
}

// hasMorePages reports whether a cursor points to another page. An empty cursor counts only in the stateless
// revision, because some older servers end a list with one.
func hasMorePages(cursor frame.Value, ex *exchange) bool {
	return cursor.Kind() == frame.String && (!cursor.Is("") || ex != nil && ex.stateless)
}

func (s *session) screenDefinitions(
	p *transit, key string, member frame.Value, more bool,
) (edits []frame.Edit, keep bool) {
	for _, c := range [...]*catalog{&s.tools, &s.prompts} {
		if key == c.key && p.method == c.method && member.Kind() == frame.Array {
			if hasTooManyEntries(member) {
				p.findings = append(p.findings,
					s.finding(frameTooLarge, fmt.Sprintf("it lists more than %d %s", maxEntries, key)))
				return nil, false
			}
			return s.screenPage(c, c.entries, member, more), true
		}
	}
	if key != "instructions" || p.method != mcp.Initialize && p.method != mcp.Discover || member.Kind() != frame.String {
		found := s.finding(definitionMisplaced, "")
		found.path = key
		s.logEvent(p.subject, found, false)
		return nil, false
	}
	standing := s.Pins.Judge(pins.Instructions, [][]byte{member}, false)[0]
	findings, redacted := s.checkDefinition(pins.Instructions, member, standing)
	enforced := s.logAndFilter(p.subject, findings)
	if shouldWithhold(enforced) {
		return nil, false
	}
	if withAction(enforced, guarding.Redact) != nil && redacted != nil {
		edits = append(edits, frame.Edit{Old: member, New: redacted})
	}
	return edits, true
}
