package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/apply/fleet"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

// AutoApproveFlag declares --auto-approve.
func (a *App) AutoApproveFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&a.autoApprove, "auto-approve", false, "do not ask first")
}

// WithSession calls work while this process holds the apply lock.
func (a *App) WithSession(ctx context.Context, ws *workspace.Workspace, work func(*apply.Session) error) error {
	session, err := apply.Begin(ctx, ws, apply.Options{
		Console: console{a}, AutoApprove: a.autoApprove, Quiet: a.Format != TextFormat, Exporter: a.Exporter(),
	})
	if err != nil {
		return err
	}
	defer session.End()
	return work(session)
}

// RunWorkflow runs one of the workflows that change the machine, and prints its result under a heading.
func (a *App) RunWorkflow(
	ctx context.Context, ws *workspace.Workspace, heading string, workflow func(*apply.Session) (apply.Result, error),
) error {
	return a.WithSession(ctx, ws, func(session *apply.Session) error {
		result, err := workflow(session)
		if err != nil {
			return err
		}
		err = PrintResult(a, result, func(out view.Printer, result apply.Result) { out.Result(heading, result) })
		if !result.Applied {
			return errors.Join(err, ExitRefused)
		}
		return err
	})
}

// console implements [apply.Console].
type console struct{ *App }

func (c console) ShowPlan(report change.Report)  { c.Messages().Plan(report) }
func (c console) ShowTools(report change.Report) { c.Messages().CapturedTools(report) }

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
	c.Stderr().Println("")
	if description != "" {
		c.Stderr().Println(description)
	}
	return terminal.ReadSecret(ctx, fmt.Sprintf("Value of %s (not shown; Enter skips it): ", secret))
}

func (c console) ShowWaiting(holder string) {
	c.Stderr().Println("Waiting for another mcpm to finish (" + holder + ").")
}

func (c console) ShowRecovered() {
	c.Messages().Println("An earlier run was interrupted. What it had changed is undone.")
}

// Exporter returns an exporter that reports its failures on stderr.
func (a *App) Exporter() apply.Exporter {
	return apply.Exporter{Fleet: a.Fleet(), Offline: a.Host.Offline, OnError: func(err error) {
		a.Stderr().Println("Not exported to the fleet: " + strings.ReplaceAll(err.Error(), "\n", ". ") + ".")
	}}
}

// Fleet returns this machine's fleet export, which prints each of its warnings once.
func (a *App) Fleet() fleet.Fleet {
	warned := map[string]bool{}
	return fleet.Fleet{Home: a.Host.Home, Version: a.version(), Getenv: os.Getenv, Warn: func(warning string) {
		if !warned[warning] {
			warned[warning] = true
			a.Stderr().Println(warning + ".")
		}
	}}
}
