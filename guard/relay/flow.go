package relay

import (
	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// flowSession returns this relay's part in the client's session, or nil if the flow rule is off.
func (s *session) flowSession() *flow.Session {
	if s.JoinFlow == nil || s.finding(rule.UntrustedFlow, "").action == guarding.Pass {
		return nil
	}
	if s.flow == nil {
		s.flow = s.JoinFlow()
	}
	return s.flow
}

// checkFlow adds a finding if a call, or a request for a resource, would carry private data out.
func (s *session) checkFlow(msg *message) {
	session := s.flowSession()
	if session == nil {
		return
	}
	tool, arguments := s.tools.entries[msg.name].labelled, msg.Params.Get("arguments")
	if msg.Method == mcp.ReadResource {
		tool = s.Flow.Tool(label.Resources, nil)
		arguments = frame.NewObject(frame.Field("resource", msg.Params.Get("uri")))
	} else if tool.Name != msg.name {
		tool = s.Flow.Tool(msg.name, nil)
	}
	server := s.Flow
	server.Dir = s.BaseDirs.Dir
	msg.ex.flowCall = session.Call(server, tool, arguments)
	if msg.ex.flowCall == nil {
		return
	}
	if concern := session.Check(msg.ex.flowCall, s.Settings.StrictFlow); concern != nil {
		found := s.finding(rule.UntrustedFlow, concern.Note())
		found.remedy, found.concern = flow.Remedy, concern
		msg.findings = append(msg.findings, found)
	}
}

// maxTasks limits how many calls are remembered whose results will come through a task.
const maxTasks = 256

// observeFlow remembers a server's reply as the client gets it.
func (s *session) observeFlow(msg *message) {
	call := msg.ex.flowCall
	if msg.from != s.server || msg.ex.refused || s.flow == nil {
		return
	}
	if task := msg.ex.task; task != "" {
		call = s.taskCalls[task]
	} else if id := taskOf(msg); call != nil && id != "" {
		if len(s.taskCalls)%maxTasks == 0 {
			s.taskCalls = map[string]*flow.Call{}
		}
		s.taskCalls[id] = call
	}
	if call == nil {
		return
	}
	body := msg.Result
	if body == nil {
		body = msg.Error
	}
	s.flow.Observe(call, flow.TextOf(body, msg.Index))
}

// taskOf returns the id of the task that a reply announces in the place of a result, or "".
func taskOf(msg *message) string {
	var members [2]frame.Value
	msg.Index.Pick(msg.Result, []string{"task", "taskId"}, members[:])
	if members[0] != nil {
		return members[0].Get("taskId").Text()
	}
	return members[1].Text()
}

// approveFlow makes the user's yes hold for the destinations that the findings name.
func (s *session) approveFlow(findings []finding) {
	for _, f := range findings {
		if f.concern != nil {
			s.flow.Approve(f.concern)
		}
	}
}

// explainFlow returns what would go where, or "" if no finding is about that.
func (s *session) explainFlow(findings []finding) string {
	for _, f := range findings {
		if f.concern != nil {
			return f.concern.Explain(func(name string) string { return s.sanitize(name, maxEventField) })
		}
	}
	return ""
}
