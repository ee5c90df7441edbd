package relay

import (
	"crypto/rand"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
)

// idMap keeps the requests of a server's runs apart. Each run counts its ids from the start, so the user's late answer
// to a question from a run that has ended could otherwise be taken for the answer to a new question.
type idMap struct {
	// abandoned holds the ids that ended runs used, and that the client may still answer.
	abandoned map[frame.ID]bool
	// aliases maps an id that the current run has used again to the id that the client sees.
	aliases map[frame.ID]frame.Value
}

func newIDMap() idMap {
	return idMap{abandoned: map[frame.ID]bool{}, aliases: map[frame.ID]frame.Value{}}
}

// cancelServerRequests withdraws the requests of a server that has exited.
func (s *session) cancelServerRequests() {
	clear(s.ids.aliases)
	for key, ex := range s.server.requests {
		if ex.onReply != nil {
			continue // The guard made this request itself.
		}
		if ex.inFlight() && len(s.ids.abandoned) < rule.MaxServerRequests {
			s.ids.abandoned[key] = true
			s.client.out.Queue(frame.Request(nil, mcp.Cancelled, frame.NewObject(frame.Field("requestId", ex.id))))
		}
		s.closeExchange(ex, frame.Message{})
	}
}

// renameID replaces an abandoned id in a server's request, or in its cancellation. It returns the server's own id if it
// has replaced that of a request.
func (m idMap) renameID(msg *message) (original frame.Value) {
	id := msg.ID
	if msg.Method == mcp.Cancelled {
		id = msg.Params.Get("requestId")
	}
	key, ok := id.ID()
	// A request that reuses an abandoned id gets a new alias. A cancellation, which has no id of its own, uses that
	// alias.
	if ok && m.abandoned[key] && msg.ID != nil {
		m.aliases[key], original = frame.NewString(guardIDPrefix+rand.Text()), append(original, id...)
	}
	if ok && m.aliases[key] != nil && (original != nil || msg.ID == nil) {
		msg.edit([]frame.Edit{{Old: id, New: m.aliases[key]}})
	}
	return original
}
