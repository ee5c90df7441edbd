package apply

import (
	"fmt"
	"strings"
	"time"

	"mcpm/guard/approval"
	"mcpm/guard/local"
	"mcpm/guard/pins"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
)

// Withheld is a message, or a set of changed tool definitions, that a guard blocks until the user accepts it.
type Withheld struct {
	Server string
	// Question is set for a withheld message, and Changes for withheld definitions.
	Question *approval.Question
	// Excerpts shows the parts of the message for which it was withheld.
	Excerpts []string
	Changes  []pins.Difference
	// Accept lets the message or the definitions through.
	Accept func() error
	// SuccessMessage is the sentence to print once Accept has succeeded.
	SuccessMessage string
}

// FindWithheld looks up subject, which is either the code from a guard's refusal or the name of a server. The server is
// looked for in the stack at or above dir, and then among those that are guarded without a stack.
func FindWithheld(host workspace.Host, dir, subject string) (Withheld, error) {
	file := local.ApprovalFile(host.Home)
	approvals, err := file.Load()
	if err != nil {
		return Withheld{}, err
	}
	for _, question := range approvals.Unexpired(time.Now()).Questions {
		if question.Code == subject {
			excerpts, err := openExcerpts(host, question)
			return Withheld{
				Excerpts: excerpts,
				Server:   question.Server, Question: &question, Accept: func() error { return approval.Approve(file, subject) },
				SuccessMessage: fmt.Sprintf(
					"Approved. The same message is let through once, within %.0f minutes; have the agent try again.",
					approval.Lifetime.Minutes()),
			}, err
		}
	}
	name := strings.TrimPrefix(subject, "server.")
	message := "Accepted on this machine. A client that does not list its tools again needs a restart to see them."
	withheld, err := withheldInStack(host, dir, name)
	if len(withheld.Changes) > 0 {
		message += fmt.Sprintf(` For the team, run "mcpm lock --probe %s".`, addr.Server(name))
	} else if err == nil {
		withheld, err = local.WithheldWithoutStack(host.Home, subject)
	}
	if err == nil && len(withheld.Changes) == 0 {
		err = remedy.With(
			fmt.Errorf("%q is neither the code of an open question nor a server with withheld definitions", subject),
			"Run it in the server's checkout. A code is good for %.0f minutes; the agent gets a new one when it tries again",
			approval.Lifetime.Minutes())
	}
	return Withheld{Server: name, Changes: withheld.Changes, Accept: withheld.Accept, SuccessMessage: message}, err
}

// openExcerpts decrypts a question's excerpts. They are stored encrypted because they quote a message.
func openExcerpts(host workspace.Host, question approval.Question) ([]string, error) {
	if question.Excerpts == nil {
		return nil, nil
	}
	text, err := host.Home.Key().Open(question.Excerpts)
	return strings.Split(string(text), "\n"), err
}

// withheldInStack returns the definitions that a server's guard withholds, for the stack at or above dir. The result is
// empty if there is no such stack or server.
func withheldInStack(host workspace.Host, dir, name string) (local.Withheld, error) {
	ws, err := host.Find(dir)
	if err != nil {
		return local.Withheld{}, nil //nolint:nilerr // The server may be guarded without a stack.
	}
	record, err := ws.Checkout.Record()
	if _, applied := record.Servers[name]; applied {
		return local.WithheldFromStack(ws.Checkout, record, name)
	}
	return local.Withheld{}, err
}
