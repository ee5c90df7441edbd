package plan

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/local"
	"mcpm/guard/operator"
	"mcpm/guard/pins"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// Waiting is what a guard keeps back until the user accepts it: a message, or definitions.
type Waiting struct {
	Server   string
	Question *operator.Question
	Changes  []pins.Difference
	Accept   func() error
	// Afterwards says what accepting has done.
	Afterwards string
}

// Waiting finds what a code or a server's name stands for, from the resolved folder dir.
func (h Host) Waiting(dir, subject string) (Waiting, error) {
	store := local.Desk(h.Home)
	desk, err := store.Load()
	if err != nil {
		return Waiting{}, err
	}
	for _, question := range desk.At(time.Now()).Questions {
		if question.Code == subject {
			return Waiting{
				Server: question.Server, Question: &question, Accept: func() error { return operator.Approve(store, subject) },
				Afterwards: fmt.Sprintf(
					"Approved. The same message is let through once, within %.0f minutes; have the agent try again.",
					operator.Patience.Minutes()),
			}, nil
		}
	}
	name := strings.TrimPrefix(subject, "server.")
	afterwards := "Accepted on this machine. A client that does not list its tools again needs a restart to see them."
	held, err := h.heldInStack(dir, name)
	if len(held.Changes) > 0 {
		afterwards += fmt.Sprintf(` For the team, run "mcpm lock --probe %s".`, addr.Server(name))
	} else if err == nil {
		held, err = local.HeldLoose(h.Home, subject)
	}
	if err == nil && len(held.Changes) == 0 {
		err = remedy.With(fmt.Errorf("nothing is held back from a server %q, and no open question has that code", subject),
			"Run it in the server's checkout. A code is good for %.0f minutes; the agent gets a new one when it tries again",
			operator.Patience.Minutes())
	}
	return Waiting{Server: name, Changes: held.Changes, Accept: held.Accept, Afterwards: afterwards}, err
}

func (h Host) heldInStack(dir, name string) (local.Held, error) {
	workspace, none := h.Find(dir)
	if none != nil {
		return local.Held{}, nil //nolint:nilerr // The server may be guarded without a stack.
	}
	record, err := workspace.Checkout.Record()
	if _, applied := record.Servers[name]; applied {
		return local.HeldFrom(workspace.Checkout, record, name)
	}
	return local.Held{}, err
}

// addGuarding tells a status what the guards hold back, and which of them are paused.
func (w *Workspace) addGuarding(status *Status, applied state.Record) error {
	desk, err := local.Desk(w.Home).Load()
	if err != nil {
		return err
	}
	for i := range status.Servers {
		row := &status.Servers[i]
		if guard, _ := applied.GuardOf(row.Name); guard == "" {
			continue
		}
		address := addr.Server(row.Name)
		if until := desk.At(time.Now()).PausedUntil(row.Name); !until.IsZero() {
			status.Findings = append(status.Findings, finding.Finding{
				Rule: finding.GuardPaused, Severity: finding.Warning, Address: address,
				Message: fmt.Sprintf("%s has its guard paused until %s", address, until.Local().Format(time.DateTime)),
				Remedy:  `"mcpm guard pause --for 0" ends that.`,
			})
		}
		held, err := local.HeldFrom(w.Checkout, applied, row.Name)
		if err != nil {
			return err
		}
		row.Held = held.Changes
		if len(row.Held) == 0 {
			continue
		}
		if row.Condition == InSync {
			row.Condition = Changed
		}
		status.Findings = append(status.Findings, finding.Finding{
			Rule: finding.DefinitionHeld, Severity: finding.Warning, Address: address,
			Message: fmt.Sprintf("%s now says what was not pinned, which a guard that enforces holds back", address),
			Remedy:  fmt.Sprintf(`To accept it for the team, run "mcpm lock --probe %s", apply and commit; for this machine alone, "mcpm guard accept %s".`, address, row.Name),
		})
	}
	finding.Sort(status.Findings)
	return nil
}
