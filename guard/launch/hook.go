package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"mcpm/guard/behaviour/anchor"
	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/events"
	"mcpm/guard/hook"
	"mcpm/guard/local"
	"mcpm/guard/operator"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

// maxSessionID bounds what a row of the ledger keeps of a client's id for its session.
const maxSessionID = 64

// Hook is one call of mcpm by a client's hook.
type Hook struct {
	Home   state.Home
	Client *clients.Client
	// Dir is the working folder, for an event that names none.
	Dir string
	// Log is told what could not be written down, which changes no answer.
	Log io.Writer
}

// Answer returns what the client is to be told; "" is no decision. An error means that a command could not be judged.
func (h Hook) Answer(event clients.HookEvent) (string, error) {
	switch event.Hook {
	case clients.ShellHook:
		if event.Edit != nil {
			return h.judgeEdit(event), nil
		}
		return h.judge(event)
	case clients.PromptHook:
		if err := h.anchor(event); err != nil {
			h.failed(err)
		}
	}
	return "", nil
}

func (h Hook) failed(err error) {
	fmt.Fprintln(h.Log, "mcpm: the hook cannot keep its notes:", printable.Line(err.Error()))
}

func (h Hook) guard(record state.Record) hook.Guard {
	name, log := addr.Client(h.Client.ID).String(), openEvents(h.Home)
	_, settings := record.ShellGuard()
	return hook.Guard{
		Settings: settings,
		Operator: operator.ApprovalClient{Store: local.Desk(h.Home), Origin: record.Root, Server: name, Failed: h.failed},
		Record: func(event events.Event) {
			event.Stack, event.Server = record.Stack, name
			if err := log.add(event); err != nil {
				h.failed(err)
			}
		},
	}
}

func (h Hook) judgeEdit(event clients.HookEvent) string {
	record, _ := h.record(event) // It only names the stack in the log: no setting changes the answer.
	objection := h.guard(record).JudgeEdit(event.Edit, time.Now())
	if objection == nil {
		return ""
	}
	return h.Client.HookObjection(objection.Reason, false)
}

func (h Hook) judge(event clients.HookEvent) (string, error) {
	record, err := h.record(event)
	if err != nil {
		return "", err
	}
	now := time.Now()
	objection := h.guard(record).Judge(hook.Command{
		Script: event.Text, Dir: cmp.Or(event.Dir, h.Dir), CanAsk: event.CanAsk,
	}, now)

	size := int64(len(event.Text))
	row := ledger.Row{Time: now, Outcome: ledger.Unknown, BytesIn: size, Tokens: ledger.Tokens(size),
		Source: &ledger.Source{
			Origin: record.Root, Stack: record.Stack, Client: h.Client.ID,
			Session: event.Session[:min(len(event.Session), maxSessionID)], Tool: hook.Tool,
		}}
	if objection != nil && !objection.Ask {
		row.Outcome = ledger.Refused
	}
	rows := ledger.Writer{Dir: h.Home.LedgerDir(), Failed: h.failed}
	rows.Add(row)
	rows.Flush()
	if objection == nil {
		return "", nil
	}
	return h.Client.HookObjection(objection.Reason, objection.Ask), nil
}

// anchor goes by the record: a hook that has only arrived with a pull keeps nothing.
func (h Hook) anchor(event clients.HookEvent) error {
	record, err := h.record(event)
	if err != nil || !record.HasHook(h.Client.ID, clients.PromptHook) || event.Session == "" {
		return err
	}
	key, err := local.AnchorKey(h.Home)
	if err != nil {
		return err
	}
	return local.Anchors(h.Home).Update(func(book *anchor.Book) bool {
		return book.Add(key, anchor.Prompt{
			Origin: record.Root, Client: h.Client.ID, Session: event.Session, Text: event.Text, Time: time.Now(),
		})
	})
}

// record returns that of the stack that installed the hook: the one around the client's
// project, or else the only one with the hook in the user's own file. It is zero if there is none.
func (h Hook) record(event clients.HookEvent) (state.Record, error) {
	// The agent can leave the project, and is not to leave its rules behind.
	dir, err := disk.Resolve(cmp.Or(event.Project, event.Dir, h.Dir))
	if err != nil {
		return state.Record{}, err
	}
	record, err := newFinder(h.Home, dir, "").nearest()
	if err != nil && !errors.Is(err, errNotApplied) || record.HasHook(h.Client.ID, clients.ShellHook) {
		return record, err
	}
	records, _ := h.Home.Records("") // A damaged record is its own checkout's trouble.
	records = slices.DeleteFunc(records, func(other state.Record) bool {
		return !other.HasUserHook(h.Client.ID) || other.Abandoned()
	})
	if len(records) != 1 {
		return state.Record{}, nil
	}
	return records[0], nil
}
