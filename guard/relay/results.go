package relay

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
)

// resultKeys are the members of a result that the relay acts on. The first three hold definitions.
var resultKeys = [...]string{"tools", "prompts", "instructions", "nextCursor", "inputRequests"}

// result is those members.
type result struct{ tools, prompts, instructions, nextCursor, inputRequests frame.Value }

func readResult(v frame.Value, index frame.Index) (r result, plain bool) {
	var members [len(resultKeys)]frame.Value
	plain = index.Pick(v, resultKeys[:], members[:])
	return result{members[0], members[1], members[2], members[3], members[4]}, plain
}

// screenResult takes the definitions that are held back out of a server's reply or
// news of a task, and counts what it asks of the client.
func (s *session) screenResult(p *passage) {
	body := p.Result
	if !p.isReply() {
		body = p.Params
	}
	for range p.Error.Get("data").Get("elicitations").Elements() {
		s.countInput(p, elicit)
	}
	edits := s.screenBody(p, body)
	if strings.HasPrefix(p.method, "tasks/") || p.method == taskChanged {
		var deferred [1]frame.Value
		if !body.Pick([]string{"result"}, deferred[:]) {
			p.findings = append(p.findings, s.finding(frameAmbiguous, keyInAnotherCase))
		}
		edits = append(edits, s.screenBody(p, deferred[0])...)
	}
	p.edit(edits)
}

const keyInAnotherCase = "a key is spelt in another case"

func (s *session) screenBody(p *passage, body frame.Value) (edits []frame.Edit) {
	r, plain := readResult(body, p.Index)
	if !plain {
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
		inner, keep := s.screenDefinitions(p, name, member, continues(r.nextCursor, p.ex))
		if keep {
			edits, p.judgedKey = append(edits, inner...), name
		}
		return !keep
	})
	return append(edits, unwanted...)
}

// continues allows for the servers of the handshake revisions that end a list with an empty cursor.
func continues(cursor frame.Value, ex *exchange) bool {
	return cursor.Kind() == frame.String && (!cursor.Is("") || ex != nil && ex.stateless)
}

func (s *session) screenDefinitions(
	p *passage, key string, member frame.Value, more bool,
) (edits []frame.Edit, keep bool) {
	for _, c := range [...]*catalog{&s.tools, &s.prompts} {
		if key == c.key && p.method == c.method && member.Kind() == frame.Array {
			if overlong(member) {
				p.findings = append(p.findings,
					s.finding(frameTooLarge, fmt.Sprintf("it lists more than %d %s", maxEntries, key)))
				return nil, false
			}
			return s.screenPage(c, c.entries, member, more), true
		}
	}
	if key != "instructions" || p.method != initialize && p.method != discover || member.Kind() != frame.String {
		found := s.finding(definitionMisplaced, "")
		found.path = key
		s.record(p.subject, found, false)
		return nil, false
	}
	standing := s.Pins.Judge(pins.Instructions, [][]byte{member}, false)[0]
	findings, redacted := s.examine(pins.Instructions, member, standing)
	acting := s.weigh(p.subject, findings)
	if holds(acting) {
		return nil, false
	}
	if withAction(acting, guarding.Redact) != nil && redacted != nil {
		edits = append(edits, frame.Edit{Old: member, New: redacted})
	}
	return edits, true
}
