package supervisor

import (
	"fmt"
	"time"

	"mcpm/guard/answers"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/spec/sorted"
)

const (
	// replayTimeout limits how long a server may take to answer the greeting and the lists again.
	replayTimeout = 2 * time.Minute
	// rootsTimeout limits the wait for the client's roots, and rootsPoll is how often it is checked.
	rootsTimeout = 5 * time.Second
	rootsPoll    = 2 * time.Millisecond
	// rootsGrace is the time that a server gets to process the client's roots. Servers do not signal when they are done,
	// and would deny an earlier call access to its files.
	rootsGrace = 25 * time.Millisecond
)

// Started is called when the server has been launched. isPrivate reports whether a text from it must not be saved.
func (s *Supervisor) Started(isPrivate func(text string) bool) {
	if s.state != starting {
		return
	}
	s.run.startedAt = time.Now()
	if s.plan.Answers != nil {
		s.run.store, s.run.learner = s.plan.Answers, answers.NewLearner(s.plan.Answers, isPrivate)
	}
	s.whileStarting(replayTimeout, func() {
		s.giveUp(Failure{Reason: fmt.Sprintf("it did not answer within %s", replayTimeout)})
	})
	if s.history.greeting.Client == "" {
		s.replayRequests()
		return
	}
	s.askAgain(s.history.greeting, func(reply frame.Message, _ bool) {
		if reply.Result == nil {
			s.giveUp(Failure{Reason: "the client's greeting failed", ServerError: reply.Error.Get("message").Text()})
			return
		}
		if s.history.initialized {
			s.session.SendToServer(frame.Request(nil, mcp.Initialized, nil))
		}
		s.replayRequests()
	})
}

// whileStarting calls f after a delay, if the same run of the server is still starting then.
func (s *Supervisor) whileStarting(delay time.Duration, f func()) {
	run := s.run
	s.session.After(delay, func() {
		if s.run == run && s.state == starting {
			f()
		}
	})
}

// giveUp stops a server that has failed to become ready, and records why.
func (s *Supervisor) giveUp(failure Failure) {
	s.run.failure = &failure
	s.stop()
}

// ask sends the server a request, and calls onReply unless the run has been stopped in the meantime.
func (s *Supervisor) ask(method string, params frame.Value, onReply func(frame.Message)) {
	run := s.run
	s.session.Ask(method, params, func(reply frame.Message) {
		if s.run == run && s.state != stopping {
			onReply(reply)
		}
	})
}

// askAgain repeats one of the client's questions to a new run of the server, and learns the answer.
func (s *Supervisor) askAgain(question answers.Question, onReply func(reply frame.Message, listChanged bool)) {
	s.ask(question.Method, frame.Value(question.Params), func(reply frame.Message) {
		request := &Request{method: question.Method, question: question, beforeWork: true}
		onReply(reply, s.learn(request, answers.AnswerIn(reply)))
	})
}

// replayRequests restores the client's log level and subscriptions, and compares the lists with those that the client
// has. The waiting calls go ahead when the tools and prompts are known, so the guard checks them against the real ones.
func (s *Supervisor) replayRequests() {
	s.restoreSubscriptions()
	pending, announced := 0, map[string]bool{}
	finishOne := func() {
		pending--
		if pending == 0 {
			s.awaitRoots(time.Now().Add(rootsTimeout))
		}
	}
	for _, key := range sorted.Keys(s.history.lists) {
		question := s.history.lists[key].question
		list := answers.Lists[question.Method]
		// Listing resources can take a trip to the server's service, and no check depends on them.
		holdsCalls := list.Changed != mcp.ResourcesChanged
		if holdsCalls {
			pending++
		}
		s.askAgain(question, func(_ frame.Message, changed bool) {
			if changed && !announced[list.Changed] {
				announced[list.Changed] = true
				s.session.ForgetLists()
				s.announce(list)
			}
			if holdsCalls {
				finishOne()
			}
		})
	}
	switch {
	case pending > 0:
	case s.history.initialized:
		// Ping the server before going on. One that wants the client's roots asks for them before it answers.
		s.ask(mcp.Ping, nil, func(frame.Message) { s.awaitRoots(time.Now().Add(rootsTimeout)) })
	default:
		s.becomeReady()
	}
}

// restoreSubscriptions repeats the client's log level and subscriptions to a new run of the server.
func (s *Supervisor) restoreSubscriptions() {
	ignore := func(frame.Message) {}
	if s.history.logLevel != nil {
		s.ask(mcp.SetLogLevel, s.history.logLevel, ignore)
	}
	for _, address := range sorted.Keys(s.history.resources) {
		s.ask(mcp.Subscribe, frame.NewObject(frame.Field("uri", frame.NewString(address))), ignore)
	}
	for _, l := range s.history.openListeners() {
		l.beforeWork = true
		s.session.SendToServer(l.message.Raw)
	}
}

// awaitRoots makes the server ready once it has the client's roots, if it has asked for them. It waits no longer than
// deadline for the client.
func (s *Supervisor) awaitRoots(deadline time.Time) {
	switch {
	case !s.run.askedForRoots:
		s.becomeReady()
	case s.session.ServerIsWaiting() && time.Now().Before(deadline):
		s.whileStarting(rootsPoll, func() { s.awaitRoots(deadline) })
	default:
		s.whileStarting(rootsGrace, s.becomeReady)
	}
}

func (s *Supervisor) becomeReady() {
	s.state = running
	s.resumeWaiting("")
}
