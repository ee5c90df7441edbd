package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"mcpm/guard/approval"
	"mcpm/guard/behaviour/flow"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/prompts"
	"mcpm/guard/events"
	"mcpm/guard/hook"
	"mcpm/guard/local"
	"mcpm/providers/clients"
	"mcpm/providers/clients/hookevent"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

// maxSessionID is the most bytes of a client's session id that a ledger row keeps.
const maxSessionID = 64

// Hook handles one invocation of mcpm by a client's hook.
type Hook struct {
	Home   state.Home
	Client *clients.Client
	// Dir is the working folder, used when the event does not name one.
	Dir string
	// Log receives warnings about logs that could not be written. Such a failure does not change the answer.
	Log io.Writer
}

// Answer returns the text to print for the client, or "" if mcpm has no objection. An error means that a command
// could not be checked.
func (h Hook) Answer(event hookevent.Event) (string, error) {
	switch event.Hook {
	case clients.ShellHook, clients.ResultHook:
		return h.answerTool(event)
	case clients.PromptHook:
		if err := h.recordPrompt(event); err != nil {
			h.warn(err)
		}
	}
	return "", nil
}

func (h Hook) warn(err error) {
	fmt.Fprintln(h.Log, "mcpm: the hook cannot save its records:", printable.Line(err.Error()))
}

// guard returns the guard for the client's own tools, with the settings from a record.
func (h Hook) guard(record state.Record) hook.Guard {
	name, log := addr.Client(h.Client.ID).String(), openEvents(h.Home)
	_, settings := record.ShellGuard()
	return hook.Guard{
		Settings: settings,
		Operator: approval.Client{Store: local.ApprovalFile(h.Home), Origin: record.Root, Server: name, OnError: h.warn},
		Record: func(event events.Event) {
			event.Stack, event.Server = record.Stack, name
			if err := log.add(event); err != nil {
				h.warn(err)
			}
		},
	}
}

// answerTool checks a call of one of the client's own tools, or records its result.
func (h Hook) answerTool(event hookevent.Event) (string, error) {
	record, err := h.findRecord(event)
	// A command or a request fails if its rules cannot be read. An edit or a result needs no rules from the record.
	if err != nil && event.Hook == clients.ShellHook && event.Tool.Kind != hookevent.EditTool {
		return "", err
	}
	now, guard := time.Now(), h.guard(record)
	command := hook.Command{
		Script: event.Text, Dir: cmp.Or(event.Dir, h.Dir), Tool: event.Tool.Name, CanAsk: event.CanAsk,
	}
	// Follow the flow of data only if an apply installed the hook. A hook that merely arrived with a git pull must
	// collect nothing.
	if record.HasSetting(h.Client.ID, clients.ShellHook) && hook.FollowsFlow(guard.Settings, now) {
		project, _ := disk.Resolve(cmp.Or(event.Project, command.Dir)) // findRecord has met any error already.
		guard.Flow = local.FlowSession(h.Home, project, h.warn)
		defer guard.Flow.Close()
		command.Call = h.describe(guard.Flow, event, command.Dir)
	}
	var objection *hook.Objection
	switch {
	case event.Hook == clients.ResultHook:
		if command.Call != nil {
			guard.Observe(command, event.Tool.Result)
		}
	case event.Tool.Kind == hookevent.EditTool:
		objection = guard.CheckEdit(event.Tool.Input, command.Call, now)
	case event.Tool.Kind == hookevent.ShellTool:
		command.Tool = hook.Tool
		objection = guard.CheckCommand(command, now)
		h.logCommand(record, event, objection, now)
	default:
		objection = guard.CheckRequest(command, now)
	}
	if objection == nil {
		return "", nil
	}
	return h.Client.HookRefusal(objection.Reason, objection.Ask), nil
}

// describe converts a call of one of the client's own tools to the form that the flow rule checks.
func (h Hook) describe(session *flow.Session, event hookevent.Event, dir string) *flow.Call {
	switch tool := event.Tool; tool.Kind {
	case hookevent.ShellTool:
		return session.Command(h.Client.ID, tool.Name, event.Text, dir)
	case hookevent.EditTool:
		return session.Write(h.Client.ID, tool.Name, tool.Paths, tool.Input, dir)
	case hookevent.FetchTool:
		return session.Fetch(h.Client.ID, tool.Name, event.Text)
	case hookevent.SearchTool:
		return session.Search(h.Client.ID, tool.Name, event.Text)
	default:
		return session.Read(h.Client.ID, tool.Name, tool.Paths, dir)
	}
}

// logCommand adds a shell command to the ledger, with its size but not its text.
func (h Hook) logCommand(record state.Record, event hookevent.Event, objection *hook.Objection, now time.Time) {
	size := int64(len(event.Text))
	row := ledger.Row{Time: now, Outcome: ledger.Unknown, BytesIn: size, Tokens: ledger.Tokens(size),
		Source: &ledger.Source{
			Origin: record.Root, Stack: record.Stack, Client: h.Client.ID,
			Session: event.Session[:min(len(event.Session), maxSessionID)], Tool: hook.Tool,
		}}
	if objection != nil && !objection.Ask {
		row.Outcome = ledger.Refused
	}
	rows := ledger.Writer{Dir: h.Home.LedgerDir(), OnError: h.warn}
	rows.Add(row)
	rows.Flush()
}

// recordPrompt stores the hashed words of the user's prompt. It stores nothing unless the applied record has the
// prompt hook, so a hook that merely arrived with a git pull collects no data.
func (h Hook) recordPrompt(event hookevent.Event) error {
	record, err := h.findRecord(event)
	if err != nil || !record.HasSetting(h.Client.ID, clients.PromptHook) || event.Session == "" {
		return err
	}
	key, err := local.PromptKey(h.Home)
	if err != nil {
		return err
	}
	return local.PromptHistory(h.Home).Update(func(sessions *prompts.History) bool {
		return sessions.Add(key, prompts.Prompt{
			Origin: record.Root, Client: h.Client.ID, Session: event.Session, Text: event.Text, Time: time.Now(),
		})
	})
}

// findRecord returns the record of the stack that installed the hook: the stack around the client's project, or
// else the only stack that put the hook in the user's own settings. It returns the zero record if there is none.
func (h Hook) findRecord(event hookevent.Event) (state.Record, error) {
	// Prefer the project to the working folder, so that an agent cannot escape the rules by changing folder.
	dir, err := disk.Resolve(cmp.Or(event.Project, event.Dir, h.Dir))
	if err != nil {
		return state.Record{}, err
	}
	record, err := newFinder(h.Home, dir, "").nearest()
	if err != nil && !errors.Is(err, errNotApplied) || record.HasSetting(h.Client.ID, clients.ShellHook) {
		return record, err
	}
	records, _ := h.Home.Records("") // A damaged record must not break the hooks of other checkouts.
	records = slices.DeleteFunc(records, func(other state.Record) bool {
		return !other.HasUserHook(h.Client.ID) || other.Abandoned()
	})
	if len(records) != 1 {
		return state.Record{}, nil
	}
	return records[0], nil
}
