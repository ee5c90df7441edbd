package guard

import (
	"fmt"
	"time"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/guarding"
	"mcpm/spec/sorted"
)

// Object is a guard as plans show it.
type Object struct {
	Servers []string `json:"servers"`
	// Shells is true if the clients' shell hooks use this guard's settings.
	Shells bool `json:"shells,omitempty"`
	guarding.Settings
	Judge *Judge `json:"judge,omitempty"`
	// Flows holds the servers' flow blocks.
	Flows map[string]guarding.Flow `json:"flows,omitempty"`
	// Labels holds, for each server, the labels that the flow rule gives its tools: untrusted, private and sends. Path
	// names the stack's guarded servers that have each label. Path is nil unless all three labels occur, which is when
	// private data has a way out. Both fields are set only in a plan.
	Labels map[string]ToolLabels `json:"labels,omitempty"`
	Path   *Labels               `json:"flow_path,omitempty"`
}

// Judge is the user's program that decides about messages whose findings only warn. It runs outside any sandbox.
type Judge struct {
	Command []string `json:"command"`
	Program string   `json:"program,omitempty"`
	Timeout string   `json:"timeout"`
}

func newObject(guard state.Guard, root string) change.Object {
	object := &Object{Servers: guard.Servers, Shells: guard.Shells, Settings: guard.Settings, Flows: guard.Flows}
	if judge := guard.Judge; len(judge.Command) > 0 {
		object.Judge = &Judge{
			Command: resource.ShowCommand(judge.Command, root), Program: judge.Program, Timeout: judge.Timeout.String(),
		}
	}
	return object
}

// Members implements [change.Group].
func (o *Object) Members() []addr.Address { return resource.Addresses(addr.Server, o.Servers) }

// Describe implements [change.Object].
func (o *Object) Describe(d *change.Description) {
	d.Headline[0] = string(o.Mode)
	for _, server := range o.Members() {
		d.AddItems("guards", server.String())
	}
	d.AddIf(o.Shells, "also guards", "the shell of each client with hooks")
	d.AddIf(o.AllowTools != nil && len(o.AllowTools) == 0, "allows", "no tool")
	d.AddItems("allows", o.AllowTools...)
	d.AddItems("denies", o.DenyTools...)
	d.AddItems("asks before", o.AskTools...)
	d.AddIf(o.AskDestructive, "asks also", "before each tool that may be destructive")
	for _, rule := range sorted.Keys(o.Overrides) {
		override := o.Overrides[rule]
		value := string(override.Action)
		if !override.Until.IsZero() {
			value += " until " + override.Until.Format(time.DateOnly)
		}
		d.AddKeyed("rule", rule+": ", withReason(value, override.Reason))
	}
	for _, condition := range o.Conditions {
		value := string(condition.Action) + " when " + condition.When
		d.AddKeyed("condition", condition.Name+": ", withReason(value, condition.Reason))
	}
	for _, limit := range o.Budget.Limits() {
		if *limit.Value > 0 {
			d.AddKeyed("budget", limit.Name+": ", fmt.Sprint(*limit.Value))
		}
	}
	o.describeFlow(d)
	if o.Judge != nil {
		d.Add("judge", change.QuoteAll(o.Judge.Command))
		d.Add("program", d.ShortPath(o.Judge.Program))
		d.Add("judge runs", "unconfined, for up to "+o.Judge.Timeout)
	}
}

func withReason(text, reason string) string {
	if reason == "" {
		return text
	}
	return text + " (" + reason + ")"
}
