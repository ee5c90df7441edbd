package supervisor

import (
	"crypto/sha256"
	"slices"

	"mcpm/guard/answers"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// maxRemembered limits how many lists, and how many subscriptions, a session remembers.
const maxRemembered = 4096

// history holds what the client has told the server and has been told, as far as a new run of the server must match it.
type history struct {
	// greeting is the client's initialize request, once it has been answered. It is zero in the stateless revision.
	greeting answers.Question
	// initialized is true once the client has ended the handshake, and hasResult once it has got any result.
	initialized bool
	hasResult   bool
	// logLevel holds the parameters of the last logging/setLevel.
	logLevel frame.Value
	// resources holds the addresses that the client has subscribed to with resources/subscribe.
	resources map[string]bool
	listeners []*listener
	// lists holds the answers that the guard or the client has got to list requests, by client and question.
	lists map[string]givenList
}

// givenList is a list request with a digest of the answer that it got.
type givenList struct {
	question answers.Question
	digest   [sha256.Size]byte
}

// listener is an open subscriptions/listen request. It outlives the run of the server that it was sent to.
type listener struct {
	*Request
	message frame.Message
	// acknowledged is true once the client has been told that the subscription is active.
	acknowledged bool
}

func newHistory() history {
	return history{resources: map[string]bool{}, lists: map[string]givenList{}}
}

// rememberList stores the answer to a list request, and reports whether it differs from the one given before.
func (h *history) rememberList(question answers.Question, answer answers.Answer) (changed bool) {
	key := question.Client + question.Key()
	given := givenList{question, sha256.Sum256([]byte(answer.Result))}
	earlier, known := h.lists[key]
	if known || len(h.lists) < maxRemembered {
		h.lists[key] = given
	}
	return known && earlier.digest != given.digest
}

// compareLists looks in a store of saved answers for the lists that have been given. missing is true if it lacks one of
// them, and doubted if its answers may be out of date.
func (h *history) compareLists(store answers.Store) (missing, doubted bool) {
	for _, given := range h.lists {
		if !given.question.HasCursor() {
			saved := store.Load(given.question.Client)
			_, found := saved.Answers[given.question.Key()]
			missing, doubted = missing || !found, doubted || saved.Doubt > 0
		}
	}
	return missing, doubted
}

// openListeners returns the subscriptions that the client still has, and forgets the others.
func (h *history) openListeners() []*listener {
	h.listeners = slices.DeleteFunc(h.listeners, func(l *listener) bool { return !l.isOpen() })
	return h.listeners
}

func (h *history) listenerWithID(id frame.Value) *listener {
	key, _ := id.ID()
	for _, l := range h.openListeners() {
		if listenerID, _ := l.message.ID.ID(); listenerID == key {
			return l
		}
	}
	return nil
}

// watchesResources reports whether the client expects to hear when a resource changes, which needs a running server.
func (h *history) watchesResources() bool {
	// A listener's isQuestion is true if it names no resource.
	return len(h.resources) > 0 || slices.ContainsFunc(h.openListeners(), func(l *listener) bool { return !l.isQuestion })
}

// announceLists tells the client that each list which it has seen may have changed.
func (s *Supervisor) announceLists() {
	s.session.ForgetLists()
	announced := map[string]bool{}
	for _, given := range s.history.lists {
		if list := answers.Lists[given.question.Method]; !announced[list.Changed] {
			announced[list.Changed] = true
			s.announce(list)
		}
	}
}

// announce sends the client the notification that a list has changed. In the stateless revision, a client gets it only
// if it has subscribed.
func (s *Supervisor) announce(list answers.List) {
	if s.history.initialized {
		s.session.SendToClient(frame.Request(nil, list.Changed, nil))
	}
	for _, l := range s.history.openListeners() {
		if l.acknowledged && string(l.message.Params.Get("notifications").Get(list.Filter)) == "true" {
			s.session.SendToClient(frame.Request(nil, list.Changed, answers.SubscriptionParams(l.message.ID)))
		}
	}
}

// declareListChanges returns the edits that make a server's greeting promise to announce changes to its tools and
// prompts. An apply can change them, and some clients ignore an announcement that was not promised.
func declareListChanges(greeting frame.Value) (edits []frame.Edit) {
	for _, method := range []string{mcp.ListTools, mcp.ListPrompts} {
		capability := greeting.Get("capabilities").Get(answers.Lists[method].Key)
		switch declared, jsonTrue := capability.Get("listChanged"), frame.Value("true"); {
		case declared != nil:
			edits = append(edits, frame.Edit{Old: declared, New: jsonTrue})
		case capability.Kind() == frame.Object:
			edits = append(edits, frame.Edit{Old: capability, New: capability.With(frame.Field("listChanged", jsonTrue))})
		}
	}
	return edits
}
