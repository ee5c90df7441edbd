package main

import (
	"context"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
)

func rollbackCommand() command {
	return command{
		name:    "rollback",
		summary: "undo the last apply on this machine",
		about: `Puts the clients' entries, and what "mcpm run" starts, back to before the last
apply or destroy. Whatever else has changed in those files stays. The stack and
the lock are not touched, so the next apply makes the same changes again.
After an interrupted apply, it undoes only that one.`,
		example: "mcpm rollback",
		bind:    bindRollback,
	}
}

func bindRollback(a *app, flags *pflag.FlagSet) action {
	approved := autoApproveFlag(flags)
	a.undoing = true
	a.formatFlag(flags)
	return func(ctx context.Context, _ []string) error {
		return a.inTurn(ctx, func(t turn) error {
			if t.settled == apply.SettledApply {
				return emit(a, outcome{Report: plan.NewReport(nil, nil), Applied: true}, func(view.Printer, outcome) {})
			}
			rollback, err := t.PlanRollback()
			if err != nil {
				return err
			}
			return a.proposeAndExport(ctx, t, "rollback", rollback.Stack, proposal{
				report:   rollback.Report,
				question: "Roll back?",
				done:     "Rolled back",
				approved: *approved,
				carryOut: func() error { return t.Rollback(ctx, rollback) },
				nextSteps: func() []string {
					return []string{
						"Restart the clients that are running.",
						"Revert the stack and the lock in git, or the next apply makes the same changes again.",
					}
				},
			})
		})
	}
}
