package supervisor

import (
	"maps"
	"slices"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
)

// Some work continues after its request has been answered. A task lasts until the client has its result, and a
// stateless call that needs the user's input is repeated with that input. Stopping the server would lose either.

const (
	// maxUnfinishedTime is how long such work keeps the server running if the client does not ask about it.
	maxUnfinishedTime = 10 * time.Minute
	// collectionTime is how long a task that has ended keeps it running if the client does not fetch the result.
	collectionTime = time.Minute
	// awaitingInput is the key in run.unfinished for a call that needs input. No task has an empty id.
	awaitingInput = ""
	// maxStatusSize is the size of the longest result that is searched for a new task or a need for input.
	maxStatusSize = 64 << 10
)

// beginWork is called when a request that makes the server work is sent. That request may bring the input that an
// earlier call needed.
func (r *run) beginWork() {
	r.lastWork = time.Now()
	delete(r.unfinished, awaitingInput)
}

// endWork is called with the reply to such a request. It updates the work that continues afterwards.
func (r *run) endWork(request *Request, reply frame.Message) {
	r.lastWork = time.Now()
	isAboutTask := request.subject != "" && request.method != mcp.Subscribe && request.method != mcp.Unsubscribe
	taskIsUnknown := request.method == mcp.GetTask && reply.Error != nil
	if taskIsUnknown || request.method == mcp.TaskResult || request.method == mcp.CancelTask && reply.Error == nil {
		delete(r.unfinished, request.subject)
	}
	if len(reply.Result) > maxStatusSize && !isAboutTask {
		return
	}
	for key, member := range reply.Result.Members() {
		switch {
		case key.Is("resultType") && member.Is("input_required"):
			r.unfinished[awaitingInput] = time.Now().Add(maxUnfinishedTime)
		case key.Is("taskId"):
			r.noteTaskStatus(reply.Result)
		case key.Is("task"):
			r.noteTaskStatus(member)
		}
	}
}

// noteTaskStatus records whether a task has finished. It ignores an object that is not a task.
func (r *run) noteTaskStatus(task frame.Value) {
	id, status := task.Get("taskId").Text(), task.Get("status")
	_, isKnown := r.unfinished[id]
	switch {
	case id == "", !isKnown && len(r.unfinished) >= maxRemembered:
	case !slices.ContainsFunc([]string{"completed", "failed", "cancelled"}, status.Is):
		r.unfinished[id] = time.Now().Add(maxUnfinishedTime)
	case status.Is("cancelled"), task.Get("result") != nil, task.Get("error") != nil:
		delete(r.unfinished, id)
	default:
		// In the revisions with a handshake, the result needs a request of its own.
		r.unfinished[id] = time.Now().Add(collectionTime)
	}
}

// hasUnfinishedWork reports whether stopping the server would lose work, after dropping the work that has expired.
func (r *run) hasUnfinishedWork() bool {
	maps.DeleteFunc(r.unfinished, func(_ string, deadline time.Time) bool { return time.Now().After(deadline) })
	return len(r.unfinished) > 0
}
