package supervisor

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"mcpm/guard/answers"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// quietTime is how long after its last request a server's messages still count as belonging to that request.
const quietTime = time.Second

const lostStateNote = "Note from mcpm: this server was restarted before this call. It has lost any state that " +
	"earlier calls left in its memory."

// Request holds what the supervisor needs to know about a request when its reply comes.
type Request struct {
	method string
	// isQuestion is true for a request that a saved answer can serve, such as a greeting or a list request. Only then is
	// question valid.
	question   answers.Question
	isQuestion bool
	// beforeWork is true if the server had done no work when it was asked.
	beforeWork bool
	// subject is the resource or the task that the request names.
	subject string
	// isOpen reports whether the sender still waits for the reply.
	isOpen func() bool
}

// isWork reports whether a request does more than greet, ping or list.
func (r *Request) isWork() bool { return !r.isQuestion && r.method != mcp.Ping }

// MayAnswer reports whether the supervisor might answer a request with this method without the server.
func MayAnswer(method string) bool { return method == mcp.Ping || answers.Covers(method) }

// Answer handles a client's message while the server is not running. It returns the message, if any, to pass on as
// though the server had sent it. If handled is false, the client's message must wait for the server.
func (s *Supervisor) Answer(m frame.Message) (reply frame.Value, handled bool) {
	question, isQuestion := answers.Read(m, s.history.greeting)
	list, isList := answers.Lists[m.Method]
	switch {
	case m.Method == mcp.Ping && m.ID != nil && (s.history.greeting.Client != "" || s.plan.SwitchedOff):
		return frame.ResultReply(m.ID, frame.NewObject()), true
	case s.state != stopped:
		// Wait behind the earlier messages, so that the server gets them in order.
	case m.ID == nil:
		// A server that starts later does not need these notifications. Any other could be anything, so it starts the
		// server.
		return nil, slices.Contains([]string{mcp.Initialized, mcp.RootsChanged, mcp.Cancelled, mcp.Progress}, m.Method)
	case isList && s.plan.Refusal != "":
		return frame.ResultReply(m.ID, emptyList(list, question.IsStateless())), true
	case s.plan.SwitchedOff:
		reply = answerWhileOff(m)
	case isQuestion && s.plan.Answers != nil && !s.asksForFreshData(question):
		reply = answers.Reply(s.plan.Answers, question, m)
	}
	return reply, reply != nil
}

// asksForFreshData reports whether the client asks for the server's resources a second time. Resources are data, such
// as the tables of a database, and a client that asks again wants to know what is there now.
func (s *Supervisor) asksForFreshData(question answers.Question) bool {
	if _, askedBefore := s.history.lists[question.Client+question.Key()]; !askedBefore {
		return false
	}
	saved := s.plan.Answers.Load(question.Client).Answers[question.Key()]
	return len(frame.Value(saved.Result).Get("resources")) > len("[]")
}

// emptyList returns a result that lists nothing. stateless is true for the revision that has no handshake.
func emptyList(list answers.List, stateless bool) frame.Value {
	result := frame.NewObject(frame.Field(list.Key, frame.Value("[]")))
	if !stateless {
		return result
	}
	return result.With(frame.Field("resultType", frame.NewString("complete")), frame.Field("ttlMs", frame.Value("0")),
		frame.Field("cacheScope", frame.NewString("private")))
}

// Sent is called for each request or notification that goes to the server, or that [Supervisor.Answer] has handled.
// isOpen reports whether the sender still waits for the reply. Pass the result, which is nil for a notification, to
// [Supervisor.Replied].
func (s *Supervisor) Sent(m frame.Message, isOpen func() bool) *Request {
	if m.ID == nil {
		s.history.initialized = s.history.initialized || m.Method == mcp.Initialized
		return nil
	}
	request := &Request{method: m.Method, isOpen: isOpen, beforeWork: s.run != nil && s.run.lastWork.IsZero()}
	request.question, request.isQuestion = answers.Read(m, s.history.greeting)
	switch {
	case m.Method == mcp.Listen:
		copied, _ := frame.ReadMessage(bytes.Clone(m.Raw))
		s.history.listeners = append(s.history.openListeners(), &listener{Request: request, message: copied})
	case m.Method == mcp.Subscribe, m.Method == mcp.Unsubscribe:
		request.subject = m.Params.Get("uri").Text()
	case strings.HasPrefix(m.Method, mcp.TaskPrefix):
		request.subject = m.Params.Get("taskId").Text()
	}
	if s.state == running && request.isWork() {
		s.run.beginWork()
	}
	return request
}

// Replied is called with the reply to a request, before the guard inspects it. It returns edits for the reply.
func (s *Supervisor) Replied(request *Request, reply frame.Message) (edits []frame.Edit) {
	if request.isQuestion && (request.method != mcp.Listen || reply.Error != nil) {
		s.learn(request, answers.AnswerIn(reply))
	}
	if s.run != nil && request.isWork() {
		s.run.endWork(request, reply)
	}
	if reply.Result == nil {
		return nil
	}
	s.history.hasResult = true
	switch request.method {
	case mcp.Initialize:
		s.history.greeting = request.question
		if s.plan.PromisesChanges {
			edits = declareListChanges(reply.Result)
		}
	case mcp.SetLogLevel:
		s.history.logLevel = frame.Value(request.question.Params)
	case mcp.Subscribe:
		if len(s.history.resources) < maxRemembered {
			s.history.resources[request.subject] = true
		}
	case mcp.Unsubscribe:
		delete(s.history.resources, request.subject)
	case mcp.CallTool:
		// Tell the model once that the server was restarted. A client ignores the result of a call that it has cancelled,
		// so the note waits for another call.
		if s.lostState && request.isOpen() {
			edits = mcp.AddNote(reply.Result, lostStateNote)
			s.lostState = edits == nil
		}
	}
	return edits
}

// learn saves the answer to a question, if the server had done no work yet. It reports whether the answer is a list
// that differs from the one given before.
func (s *Supervisor) learn(request *Request, answer answers.Answer) (listChanged bool) {
	if s.run != nil && s.run.learner != nil && request.beforeWork {
		s.run.learner.Learn(request.question, answer)
		s.run.store.SaveQuestion(request.question)
	}
	_, isList := answers.Lists[request.method]
	return isList && s.history.rememberList(request.question, answer)
}

// Heard is called for each request and notification from the server, and for each reply to a subscription. It returns
// false if the client must not get the message, because the message only reflects a restart.
func (s *Supervisor) Heard(m frame.Message) (forward bool) {
	switch m.Method {
	case "":
		// A server ends its subscriptions when it is stopped, and the next run takes them over.
		return s.state != stopping
	case mcp.Acknowledged:
		l := s.history.listenerWithID(m.Params.Get("_meta").Get(mcp.MetaSubscription))
		if l == nil {
			return true
		}
		if l.isQuestion {
			s.learn(l.Request, answers.AnswerIn(m))
		}
		forward, l.acknowledged = !l.acknowledged, true
		return forward
	}
	if s.run == nil || s.state == stopping {
		return true
	}
	s.run.askedForRoots = s.run.askedForRoots || m.Method == mcp.ListRoots
	s.run.noteTaskStatus(m.Params)
	wasAsked := s.session.ClientIsWaiting() || time.Since(s.run.lastWork) < quietTime || s.run.hasUnfinishedWork() ||
		s.history.watchesResources()
	if s.run.learner != nil {
		s.run.learner.Heard(m.Method, wasAsked)
	}
	return true
}
