package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/guard/approval"
	"mcpm/guard/local"
)

func guardPauseCommand() cli.Command {
	return cli.Command{
		Name: "guard pause", Operands: "--for LENGTH [SERVER]", MaxOperands: 1,
		Summary: "make the guards only observe for a while",
		LongHelp: `Until the time is up, every guard on this machine, or that of SERVER, logs what it
finds and lets it pass. Tool filters still apply. It needs a terminal, so that an
agent does not run it by accident. A length of 0 ends a pause.`,
		Example: "mcpm guard pause --for 10m files\nmcpm guard pause --for 0",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			var duration time.Duration
			cli.DurationFlag(flags, &duration, "for", "how long, as a `LENGTH` such as 10m; at most 24h")
			return func(_ context.Context, operands []string) error {
				if !flags.Changed("for") || duration > approval.LongestPause {
					return guardPauseCommand().UsageError("say for how long, up to 24h")
				}
				return pauseGuard(a, strings.TrimPrefix(strings.Join(operands, ""), "server."), duration)
			}
		},
	}
}

// pauseGuard pauses the guard of one server, or every guard if server is empty. A duration of 0 ends the pause, which
// needs no terminal because it makes nothing less safe.
func pauseGuard(a *cli.App, server string, duration time.Duration) error {
	if duration > 0 {
		if err := terminal.Require("guard pause"); err != nil {
			return err
		}
	}
	if err := approval.SetPause(local.ApprovalFile(a.Host.Home), server, duration); err != nil {
		return err
	}
	subject := "every guard"
	if server != "" {
		subject = "the guard of " + server
	}
	if duration == 0 {
		a.Stdout().Println("Ended the pause of " + subject + ".")
	} else {
		a.Stdout().Println(fmt.Sprintf(`Paused %s until %s. "mcpm guard pause --for 0" ends it sooner.`, subject,
			time.Now().Add(duration).Format(time.DateTime)))
	}
	return nil
}
