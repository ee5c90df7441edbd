// Package flows applies the flow rule to the messages of one relay.
package flows

import (
	"cmp"

	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/frame"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// maxTasks limits how many calls are remembered whose results will come through a task.
const maxTasks = 256

// Tracker records one relay's calls and results in the session that its client's relays share. Its methods must not be
// called concurrently.
type Tracker struct {
	Reporter *findings.Reporter
	// session is nil until the first call. tasks maps the id of each MCP task to the call whose result the task will
	// deliver.
	session *flow.Session
	tasks   map[string]*flow.Call
}

// CheckCall returns a finding if a call would carry private data out. It also returns the call for [Tracker.Observe],
// or nil. tool is zero if the server has not listed it.
func (t *Tracker) CheckCall(name string, tool label.Tool, arguments frame.Value) (*flow.Call, []findings.Finding) {
	config, found := t.Reporter.Config, t.Reporter.NewFinding(rule.UntrustedFlow, "")
	if config.JoinFlow == nil || found.Action == guarding.Pass {
		return nil, nil
	}
	if t.session == nil {
		t.session = config.JoinFlow()
	}
	server := config.Flow
	server.Dir = config.BaseDirs.Dir
	if tool.Name != name {
		tool = server.Tool(name, nil)
	}
	call := t.session.Call(server, tool, arguments)
	if call == nil {
		return nil, nil
	}
	if found.Concern = t.session.Check(call, config.Settings.StrictFlow); found.Concern == nil {
		return call, nil
	}
	found.Note, found.Remedy = found.Concern.Note(), flow.Remedy
	return call, []findings.Finding{found}
}

// CheckResource is like [Tracker.CheckCall] for a request to read a resource.
func (t *Tracker) CheckResource(address frame.Value) (*flow.Call, []findings.Finding) {
	return t.CheckCall(label.Resources, label.Tool{}, frame.NewObject(frame.Field("resource", address)))
}

// CallOf returns the call that a task carries out, or nil.
func (t *Tracker) CallOf(task string) *flow.Call { return t.tasks[task] }

// Observe remembers a server's reply to a call, as the client gets it.
func (t *Tracker) Observe(call *flow.Call, reply frame.Message) {
	// A reply names its task in "task.taskId" or in "taskId".
	var members [2]frame.Value
	reply.Index.Pick(reply.Result, []string{"task", "taskId"}, members[:])
	if task := cmp.Or(members[0].Get("taskId").Text(), members[1].Text()); task != "" && t.tasks[task] == nil {
		// A full map is started afresh, since a server need not finish its tasks.
		if t.tasks == nil || len(t.tasks) == maxTasks {
			t.tasks = map[string]*flow.Call{}
		}
		t.tasks[task] = call
	}
	body := reply.Result
	if body == nil {
		body = reply.Error
	}
	t.session.Observe(call, flow.TextOf(body, reply.Index))
}

// Approve records that the user has approved the destinations that the findings name.
func (t *Tracker) Approve(approved []findings.Finding) {
	for _, f := range approved {
		if f.Concern != nil {
			t.session.Approve(f.Concern)
		}
	}
}

// Close waits until the session has everything that the relay has seen.
func (t *Tracker) Close() {
	if t.session != nil {
		t.session.Close()
	}
}
