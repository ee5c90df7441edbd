package supervisor

import (
	"maps"
	"slices"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// Some work continues after its request has been answered. A task runs until it reaches a final status, and a
// stateless call that needs the user's input is repeated with that input. Stopping the server would lose either.

const (
	// maxUnfinishedTime is how long such work keeps the server running if the client does not ask about it.
	maxUnfinishedTime = 10 * time.Minute
	// awaitingInput is the key in run.unfinished for a call that needs input. No task has an empty id.
	awaitingInput = ""
	// maxStatusSize is the size of the longest result that is searched for a new task or a need for input.
	maxStatusSize = 64 << 10
)

func (r *run) beginWork() {
	r.lastWork = time.Now()
	delete(r.unfinished, awaitingInput)
}

func (r *run) endWork(request *Request, reply frame.Message) {
	r.lastWork = time.Now()
	isAboutTask := request.subject != "" && request.method != mcp.Subscribe && request.method != mcp.Unsubscribe
	if isAboutTask {
		delete(r.unfinished, request.subject)
	}
	if len(reply.Result) > maxStatusSize && !isAboutTask {
		return
	}
	if reply.Result.Get("resultType").Is("input_required") {
		r.unfinished[awaitingInput] = time.Now().Add(maxUnfinishedTime)
	}
	r.noteTaskStatus(reply.Result)
	r.noteTaskStatus(reply.Result.Get("task"))
}

// noteTaskStatus takes an object that may describe a task.
func (r *run) noteTaskStatus(task frame.Value) {
	id := task.Get("taskId").Text()
	switch {
	case id == "":
	case slices.ContainsFunc([]string{"completed", "failed", "cancelled"}, task.Get("status").Is):
		delete(r.unfinished, id)
	case len(r.unfinished) < maxRemembered:
		r.unfinished[id] = time.Now().Add(maxUnfinishedTime)
	}
}

func (r *run) hasUnfinishedWork() bool {
	maps.DeleteFunc(r.unfinished, func(_ string, deadline time.Time) bool { return time.Now().After(deadline) })
	return len(r.unfinished) > 0
}
