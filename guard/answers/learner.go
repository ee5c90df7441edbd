package answers

import (
	"strconv"
	"strings"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

const (
	// confirmations is how many starts must agree before mcpm again uses the saved answers of a server that changed an
	// answer, or sent a message without a request.
	confirmations = 3
	// confirmInterval is how often unchanged answers are saved again, only to renew their date.
	confirmInterval = 24 * time.Hour
	// maxAnswers and maxSize limit the number and the total bytes of the answers for one client.
	maxAnswers = 256
	maxSize    = 8 << 20
)

// Learner saves the answers of one run of a server. It also keeps [Saved.Doubt], the number of further runs that must
// agree before the answers are used again. It is not safe for concurrent use.
type Learner struct {
	store Store
	// isPrivate reports whether a text must not be saved, for example because it contains a secret.
	isPrivate func(text string) bool
	// clients holds the clients that have got an answer in this run.
	clients map[string]bool
	// listed holds the "list changed" notification of each list that the server has given in this run.
	listed map[string]bool
	// doubted is true once the server has changed an answer, or sent a message without a request, in this run.
	doubted bool
}

// NewLearner returns a learner for a server that has just started.
func NewLearner(store Store, isPrivate func(text string) bool) *Learner {
	return &Learner{store: store, isPrivate: isPrivate, clients: map[string]bool{}, listed: map[string]bool{}}
}

// Learn saves an answer. The server must not have done any work yet, because work can change its lists.
func (l *Learner) Learn(question Question, answer Answer) {
	if !isLasting(question, answer) {
		return
	}
	l.listed[Lists[question.Method].Changed] = true
	saved := l.store.Load(question.Client)
	earlier, known := saved.Answers[question.Key()]
	doubtBefore, isFirstAnswer := saved.Doubt, !l.clients[question.Client]
	l.clients[question.Client] = true
	l.doubted = l.doubted || known && earlier != answer
	if l.doubted {
		saved.Doubt = confirmations
	} else if isFirstAnswer {
		// Each run of the server counts as one confirmation, however many answers it gives.
		saved.Doubt = max(saved.Doubt-1, 0)
	}
	// Skip the write if nothing has changed and the saved date is recent.
	if earlier == answer && saved.Doubt == doubtBefore && time.Since(saved.Confirmed) < confirmInterval {
		return
	}
	if earlier != answer {
		delete(saved.Answers, question.Key())
		if !l.isPrivate(answer.Result + answer.Error) {
			saved.add(question, answer)
		}
	}
	saved.FormatVersion, saved.Confirmed = FormatVersion, time.Now()
	l.store.Save(question.Client, saved)
}

// add stores an answer, unless that would exceed maxAnswers or maxSize.
func (s *Saved) add(question Question, answer Answer) {
	size := len(question.Key()) + len(answer.Result) + len(answer.Error)
	for key, other := range s.Answers {
		size += len(key) + len(other.Result) + len(other.Error)
	}
	if s.Answers == nil {
		s.Answers = map[string]Answer{}
	}
	if len(s.Answers) < maxAnswers && size <= maxSize {
		s.Answers[question.Key()] = answer
	}
}

// isLasting reports whether the server would probably give an answer again. Most errors are temporary. The exception is
// an error which says that the server lacks a method or a protocol revision.
func isLasting(question Question, answer Answer) bool {
	if answer.Error == "" {
		return answer.Result != ""
	}
	code, _ := strconv.Atoi(string(frame.Value(answer.Error).Get("code")))
	return code == mcp.CodeMethodNotFound || question.Method == mcp.Discover
}

// Heard notes a request or notification from the server. wasAsked is true if the message could belong to a client's
// request. Any other message suspends the saved answers, because the client would miss such messages while the server
// is stopped.
func (l *Learner) Heard(method string, wasAsked bool) {
	switch {
	case wasAsked:
	case method == mcp.Ping, method == mcp.ListRoots, method == mcp.Cancelled, method == mcp.Acknowledged:
		// A server repeats these at its real start, and the client loses nothing until then.
	case strings.HasSuffix(method, "/list_changed") && !l.listed[method]:
		// Many servers announce their tools as they register them, before anyone has asked for the list.
	case !l.doubted:
		l.doubted = true
		for client := range l.clients {
			saved := l.store.Load(client)
			saved.FormatVersion, saved.Doubt = FormatVersion, confirmations
			l.store.Save(client, saved)
		}
	}
}
