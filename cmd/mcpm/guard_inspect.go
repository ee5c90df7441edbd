package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/guard/transcript"
	"mcpm/spec/guarding"
	"mcpm/spec/remedy"
)

func guardInspectCommand() cli.Command {
	return cli.Command{
		Name: "guard inspect", Operands: "[FILE]", MaxOperands: 1,
		Summary: "judge recorded JSON-RPC frames by the guard's rules",
		LongHelp: `Reads frames from FILE or stdin, one a line, and writes one verdict a line as JSON.
Each frame is judged alone, so a result's kind is inferred from its fields.
It exits 3 if any frame is blocked.
With --json the fields and exit codes are getmcpm's: 2 if any frame is blocked,
else 1 if any warns or cannot be read.`,
		Example: "mcpm guard inspect session.ndjson",
		SetUp: func(_ *cli.App, flags *pflag.FlagSet) cli.Action {
			getmcpm := flags.Bool("json", false, "use getmcpm's fields and exit codes")
			return func(ctx context.Context, operands []string) (err error) {
				in := os.Stdin
				if len(operands) > 0 && operands[0] != "-" {
					in, err = os.Open(operands[0])
					if err != nil {
						return remedy.With(err, "Name a file of frames, or none to read stdin")
					}
					defer in.Close()
				}
				_, err = terminal.Await(ctx, func() (string, error) { return "", printVerdicts(in, *getmcpm) })
				return err
			}
		},
	}
}

// printVerdicts prints a verdict for each frame, and returns the exit status as an error. With getmcpm set, the fields
// and the status are those of getmcpm, an unrelated tool whose users can move to mcpm.
func printVerdicts(in *os.File, getmcpm bool) error {
	out := json.NewEncoder(os.Stdout)
	var status cli.ExitStatus
	for verdict, err := range transcript.Check(in) {
		switch {
		case err != nil:
		case getmcpm:
			shown, minStatus := verdict.ForGetmcpm()
			status, err = max(status, cli.ExitStatus(minStatus)), out.Encode(shown)
		case verdict.Action == guarding.Block:
			status, err = cli.ExitRefused, out.Encode(verdict)
		default:
			err = out.Encode(verdict)
		}
		if err != nil {
			return err
		}
	}
	return status
}
