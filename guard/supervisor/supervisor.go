// Package supervisor decides when a server runs.
//
// It starts the server at the first request that needs it, starts it again after a crash or an apply, and stops it
// when it is idle. While the server is stopped, the supervisor gives the answers that package answers has saved. At
// each start it repeats what the client has told earlier runs, so that the client sees one unbroken session.
//
// The supervisor has no lock and no goroutine. The relay calls it while holding the session's lock.
package supervisor

import (
	"time"

	"mcpm/guard/answers"
	"mcpm/guard/frame"
)

// Plan holds what the applied record says about when a server runs.
type Plan struct {
	// LaunchID identifies the server's code, settings, grants and secrets. When it changes, the server is restarted.
	LaunchID string
	// StopAfter is how long the server may be idle. Zero means no limit.
	StopAfter time.Duration
	// Answers holds the saved answers. It is nil if the server always starts as soon as the client connects.
	Answers answers.Store
	// PromisesChanges makes the server's greeting say that it announces changes to its lists.
	PromisesChanges bool
	// Refusal is set if the server must not run, for example because it was removed. It is the error for each call.
	Refusal string
	// SwitchedOff is true if the user or the team switched the server off. A new session must then not fail.
	SwitchedOff bool
}

// Session is the relay, as the supervisor sees it.
type Session interface {
	// StartServer starts the server after a delay. The relay then calls [Supervisor.Started] if it could launch the
	// server, and always calls [Supervisor.Ended].
	StartServer(delay time.Duration)
	// StopServer asks the server to exit, or abandons its start.
	StopServer()
	// ClientIsWaiting reports whether the client has an open request, other than a subscription. ServerIsWaiting reports
	// whether the server has one.
	ClientIsWaiting() bool
	ServerIsWaiting() bool
	// Ask sends the server a request. The client does not see the reply.
	Ask(method string, params frame.Value, onReply func(frame.Message))
	SendToServer(message frame.Value)
	SendToClient(message frame.Value)
	// ForgetLists makes the guard list the tools and prompts again before it checks the next call.
	ForgetLists()
	// After calls f after a delay, while holding the session's lock.
	After(delay time.Duration, f func())
}

// state says where the server is between its start and its exit.
type state int

const (
	stopped state = iota
	// A starting server is being launched, or is being told about the session so far.
	starting
	running
	stopping
)

const (
	// firstBackOff is the delay before a start that follows two crashes in a row. It doubles with each further crash, up
	// to maxBackOff, which stays below the time that clients allow for a call.
	firstBackOff = 250 * time.Millisecond
	maxBackOff   = 8 * time.Second
	// stableTime is how long a server must have run for its next crash to count as a first one.
	stableTime = time.Minute
	// learningTime is how long an apply is given to save the answers of a new [Plan.LaunchID].
	learningTime = 20 * time.Second
)

// Supervisor controls one server for one client's session.
type Supervisor struct {
	session Session
	plan    Plan
	state   state
	// run describes the server's current run. It is nil while the server is stopped.
	run *run
	// waiting holds the functions that resume the client's messages when the server is ready. failure is "" unless the
	// server could not be started.
	waiting []func(failure string)
	// unreported is the failure of a start at the session's beginning that no request was waiting for. The client's first
	// request gets it, so that the user is not asked to unlock the keychain twice.
	unreported string
	// crashes counts the crashes in a row, which delay the next start.
	crashes int
	// announcedLaunch is the [Plan.LaunchID] whose lists the client is assumed to have.
	announcedLaunch string
	// announceBy is the latest time to tell the client about that launch. It is zero once the client has been told.
	announceBy time.Time
	// lostState is true if the model has yet to be told that the server was restarted.
	lostState bool
	history   history
}

// run holds what is known about one run of the server.
type run struct {
	// launch is the [Plan.LaunchID] that the run was started with.
	launch string
	// startedAt is zero until the server's process has been launched.
	startedAt time.Time
	// store and learner are nil if the run's answers are not saved.
	store   answers.Store
	learner *answers.Learner
	// failure is set if the supervisor gave up on the start.
	failure *Failure
	// askedForRoots is true once the server has asked the client which folders it may use.
	askedForRoots bool
	// lastWork is when the server last began or ended a request that makes it work. It is zero before the first.
	lastWork time.Time
	// unfinished holds the work that continues between requests, such as a task, with the time when it is given up on.
	unfinished map[string]time.Time
}

// Failure says why a server that was launched never became ready.
type Failure struct {
	// Reason completes a sentence that ends with "because". It is "" if the server exited by itself.
	Reason string
	// ServerError is the server's own text, which has not been checked.
	ServerError string
}

// New returns a supervisor whose server is stopped.
func New(session Session, plan Plan) *Supervisor {
	return &Supervisor{session: session, plan: plan, announcedLaunch: plan.LaunchID, history: newHistory()}
}

// IsRunning reports whether the server is ready for the client's messages.
func (s *Supervisor) IsRunning() bool { return s.state == running }

// HasAnswered reports whether the client has got a result in this session.
func (s *Supervisor) HasAnswered() bool { return s.history.hasResult }

// StartIfNeeded starts a stopped server, unless it can wait for its first call.
func (s *Supervisor) StartIfNeeded() {
	if s.plan.Answers == nil || s.plan.Answers.IsEmpty() || s.history.watchesResources() {
		s.Start()
	}
}

// Start starts the server if it is stopped and may run.
func (s *Supervisor) Start() {
	if s.state != stopped || s.plan.Refusal != "" {
		return
	}
	var delay time.Duration
	if s.crashes > 1 {
		delay = min(firstBackOff<<min(s.crashes-2, 10), maxBackOff)
	}
	s.state, s.run = starting, &run{launch: s.plan.LaunchID, unfinished: map[string]time.Time{}}
	s.session.StartServer(delay)
}

// Wait calls resume when the server is ready, or when a saved answer may have become available. It passes the cause if
// the server cannot be started.
func (s *Supervisor) Wait(resume func(failure string)) {
	if s.plan.Refusal != "" && s.state == stopped {
		resume(s.plan.Refusal)
		return
	}
	if failure := s.unreported; failure != "" {
		s.unreported = ""
		resume(failure)
		return
	}
	s.waiting = append(s.waiting, resume)
	s.Start()
}

// resumeWaiting resumes every message that waits for the server. failure is as in [Supervisor.Wait].
func (s *Supervisor) resumeWaiting(failure string) {
	waiting := s.waiting
	s.waiting = nil
	for _, resume := range waiting {
		resume(failure)
	}
}

func (s *Supervisor) stop() {
	if s.state == starting || s.state == running {
		s.state = stopping
		s.session.StopServer()
	}
}

// FailedStart returns nil unless the run that is ending has failed before the client's messages could reach it.
func (s *Supervisor) FailedStart() *Failure {
	if s.state == starting {
		return &Failure{}
	}
	return s.run.failure
}

// Close is called instead of [Supervisor.Ended] if the session ends with the run. The server is not started again.
func (s *Supervisor) Close() { s.state = stopping }

// Ended is called when a run is over. cause says why it ended. The messages that wait for the server get it as their
// failure if the server never became ready.
func (s *Supervisor) Ended(cause string) {
	ended, failure := s.run, ""
	if s.FailedStart() != nil {
		failure = cause
	}
	// A server that could not even be launched is tried again at once, because the user may have mended the cause.
	crashed := !ended.startedAt.IsZero() && (s.state != stopping || failure != "")
	if !crashed || time.Since(ended.startedAt) > stableTime {
		s.crashes = 0
	}
	if crashed {
		s.crashes++
	}
	s.state, s.run, s.lostState = stopped, nil, s.lostState || !ended.lastWork.IsZero()
	if len(s.waiting) == 0 && !s.history.hasResult {
		s.unreported = failure
	}
	s.adoptLaunch()
	s.resumeWaiting(failure)
}

// Follow takes a plan that an apply has changed. listsChanged is true if the guard now filters the lists differently.
func (s *Supervisor) Follow(plan Plan, listsChanged bool) {
	s.plan = plan
	if listsChanged {
		s.announceLists()
	}
	switch {
	case s.state == stopped:
		s.adoptLaunch()
	case plan.Refusal != "", s.state == starting && s.run.launch != plan.LaunchID:
		s.stop()
	default:
		s.stopIfDue()
	}
}

// adoptLaunch is called while the server is stopped. If [Plan.LaunchID] has changed, it arranges to tell the client
// that the lists have changed.
func (s *Supervisor) adoptLaunch() {
	if s.announcedLaunch != s.plan.LaunchID {
		s.announceBy = time.Now()
		// Give the apply time to save the new answers, unless the server has only been switched on, which brings none.
		if s.announcedLaunch != "" {
			s.announceBy = s.announceBy.Add(learningTime)
		}
		s.announcedLaunch, s.crashes, s.unreported = s.plan.LaunchID, 0, ""
		s.session.ForgetLists()
		s.announceLaunchIfDue()
	}
}

// announceLaunchIfDue tells the client that its lists have changed with a new launch. It first waits, until announceBy,
// for the answers that an apply saves after it has written the record. Without them, the client's next list request
// would start the server, in every session that has never called it.
func (s *Supervisor) announceLaunchIfDue() {
	if s.announceBy.IsZero() {
		return
	}
	canWait := s.state == stopped && s.plan.Answers != nil && !s.history.watchesResources()
	lacksAnswer, mayBeOutdated := false, false
	if canWait {
		lacksAnswer, mayBeOutdated = s.history.compareLists(s.plan.Answers)
	}
	if lacksAnswer && !mayBeOutdated && time.Now().Before(s.announceBy) {
		return
	}
	s.announceBy = time.Time{}
	s.announceLists()
	if !canWait || lacksAnswer || mayBeOutdated {
		s.Start()
	}
}

// Tick is called before each request of the client, and from time to time.
func (s *Supervisor) Tick() {
	s.announceLaunchIfDue()
	s.stopIfDue()
}

// stopIfDue stops a server that is outdated or has been idle for too long, unless it is still working.
func (s *Supervisor) stopIfDue() {
	if s.state != running {
		return
	}
	isIdle := s.plan.StopAfter > 0 && time.Since(s.run.startedAt) > s.plan.StopAfter &&
		time.Since(s.run.lastWork) > s.plan.StopAfter && !s.history.watchesResources()
	if (isIdle || s.run.launch != s.plan.LaunchID) && !s.session.ClientIsWaiting() && !s.run.hasUnfinishedWork() {
		s.stop()
	}
}
