package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/providers/secrets"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// outcome is what apply, rollback and destroy print as JSON.
type outcome struct {
	plan.Report
	Applied   bool     `json:"applied"`
	NextSteps []string `json:"next_steps,omitempty"`
}

// proposal is a set of changes that waits for the user's word.
type proposal struct {
	report plan.Report
	// question is asked before, and done heads the sum after.
	question, done string
	approved       bool
	// complete, if set, finds out what only running a server can tell, and returns the report with that.
	complete func() (plan.Report, error)
	carryOut func() error
	// check, if set, looks at the result.
	check     func() []finding.Finding
	nextSteps func() []string
}

func autoApproveFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("auto-approve", false, "do not ask first")
}

// propose shows the changes, asks, carries them out and says what is left to do.
func (a *app) propose(ctx context.Context, p proposal) error {
	changes := len(p.report.Changes) > 0
	shown := a.format == textFormat || changes && !p.approved
	if shown && !a.hasAgreed(p.report) {
		a.aside().Plan(p.report)
	}
	if err := a.agree(ctx, p, changes); err != nil {
		return err
	}
	if p.complete != nil {
		completed, err := p.complete()
		if err != nil {
			return err
		}
		news := completed.News(p.report)
		p.report, p.question = completed, "Go on with these tools?"
		if shown && (len(news.Changes) == 0 || !a.hasAgreed(completed)) {
			a.aside().News(news)
		}
		if err := a.agree(ctx, p, len(news.Changes) > 0); err != nil {
			return err
		}
	}
	if err := p.carryOut(); err != nil {
		return err
	}
	result := outcome{Report: p.report, Applied: true}
	var afterwards []finding.Finding
	if p.check != nil {
		afterwards = p.check()
		result.Findings = plan.NewReport(nil, slices.Concat(p.report.Findings, afterwards)).Findings
	}
	if changes {
		result.NextSteps = p.nextSteps()
	}
	return emit(a, result, func(out view.Printer, result outcome) {
		if changes {
			out.Say("")
			out.Done(p.done, result.Report)
			out.Findings(afterwards)
			out.List("What is left for you to do:", result.NextSteps)
		}
	})
}

// agree stops at a refusal, and asks if there is something to ask about.
func (a *app) agree(ctx context.Context, p proposal, ask bool) error {
	if p.report.Refused() {
		return errors.Join(emit(a, outcome{Report: p.report}, func(view.Printer, outcome) {}), exitRefused)
	}
	if !ask || p.approved || a.hasAgreed(p.report) {
		return nil
	}
	a.agreed = append(a.agreed, p.report.Changes) // A no ends the command.
	return a.session.Ask(ctx, func() error { return confirm(ctx, p.question) })
}

// hasAgreed reports whether the user has said yes to just these changes, before another mcpm ran.
func (a *app) hasAgreed(report plan.Report) bool {
	same := func(changes []plan.Change) bool { return reflect.DeepEqual(changes, report.Changes) }
	return !report.Refused() && slices.ContainsFunc(a.agreed, same)
}

func confirm(ctx context.Context, question string) error {
	fmt.Fprintf(os.Stderr, "\n%s Type \"yes\" to go on: ", question)
	answer, err := await(ctx, stdin().line)
	if !isTerminal(os.Stdin) || err != nil {
		fmt.Fprintln(os.Stderr)
	}
	switch answer = strings.ToLower(strings.TrimSpace(answer)); {
	case err != nil:
		return err
	case answer == "yes" || answer == "y":
		return nil
	case answer == "" && !isTerminal(os.Stdin):
		return remedy.With(errors.New("nobody answered, so nothing was changed"),
			"Pass --auto-approve to go on without the question")
	}
	return errors.New("cancelled, so nothing was changed")
}

type input struct{ *bufio.Reader }

// stdin is shared, since one question's reader may have taken in the next one's answer.
var stdin = sync.OnceValue(func() input { return input{bufio.NewReader(io.LimitReader(os.Stdin, 2*secrets.MaxSize))} })

func (in input) line() (string, error) {
	line, err := in.ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimPrefix(strings.TrimRight(line, "\r\n"), diag.BOM), err
}

// await lets an interrupt end the wait for input.
func await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
