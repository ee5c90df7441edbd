package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

func (a *app) autoApproveFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&a.autoApprove, "auto-approve", false, "do not ask first")
}

// withSession calls work while this process holds the apply lock.
func (a *app) withSession(ctx context.Context, ws *workspace.Workspace, work func(*apply.Session) error) error {
	session, err := apply.Begin(ctx, ws, apply.Options{
		Console: console{a}, AutoApprove: a.autoApprove, Quiet: a.format != textFormat, Exporter: a.exporter(),
	})
	if err != nil {
		return err
	}
	defer session.End()
	return work(session)
}

// runWorkflow runs one of the workflows that change the machine, and prints its result under a heading.
func (a *app) runWorkflow(
	ctx context.Context, ws *workspace.Workspace, heading string, workflow func(*apply.Session) (apply.Result, error),
) error {
	return a.withSession(ctx, ws, func(session *apply.Session) error {
		result, err := workflow(session)
		if err != nil {
			return err
		}
		err = printResult(a, result, func(out view.Printer, result apply.Result) { out.Result(heading, result) })
		if !result.Applied {
			return errors.Join(err, exitRefused)
		}
		return err
	})
}

// console implements [apply.Console].
type console struct{ *app }

func (c console) ShowPlan(report change.Report)  { c.messages().Plan(report) }
func (c console) ShowTools(report change.Report) { c.messages().CapturedTools(report) }

func (console) Confirm(ctx context.Context, question string) error {
	return terminal.Confirm(ctx, question)
}

func (console) Offer(ctx context.Context, question string) (bool, error) {
	answer, err := terminal.Ask(ctx, "\n"+printable.Line(question)+` Type "yes" or "no": `)
	return terminal.IsYes(answer), err
}

func (c console) AskSecret(ctx context.Context, secret addr.Address, description string) (string, error) {
	// Input from a pipe is meant for the other questions.
	if !terminal.IsTerminal(os.Stdin) {
		return "", nil
	}
	c.stderr().Println("")
	if description != "" {
		c.stderr().Println(description)
	}
	return terminal.ReadSecret(ctx, fmt.Sprintf("Value of %s (not shown; Enter skips it): ", secret))
}

func (c console) ShowWaiting(holder string) {
	c.stderr().Println("Waiting for another mcpm to finish (" + holder + ").")
}

func (c console) ShowRecovered() {
	c.messages().Println("An earlier run was interrupted. What it had changed is undone.")
}

func (a *app) exporter() apply.Exporter {
	return apply.Exporter{Fleet: a.fleet(), Offline: a.host.Offline, OnError: func(err error) {
		a.stderr().Println("Not exported to the fleet: " + strings.ReplaceAll(err.Error(), "\n", ". ") + ".")
	}}
}
