package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"mcpm/apply/fleet"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/change"
	"mcpm/spec/remedy"
)

// fleetReport is the result of "mcpm fleet". On is true if this machine exports.
type fleetReport struct {
	FormatVersion int  `json:"format_version"`
	On            bool `json:"on"`
	fleet.Receipt
}

func fleetCommand() cli.Command {
	return cli.Command{
		Name:    "fleet",
		Summary: "report this machine to an OpenTelemetry collector",
		LongHelp: `Sends what each checkout runs, and any applies, drift and guard events that are
still queued, and says whether they arrived. With MCPM_FLEET=on, this command
and "mcpm apply" save the settings in the OTEL_ variables, and the machine exports
from then on. They are read at no other time. MCPM_FLEET=off stops the export.`,
		Example: "MCPM_FLEET=on OTEL_EXPORTER_OTLP_ENDPOINT=https://otel.example.com mcpm fleet\nmcpm fleet",
		SetUp:   setUpFleet,
	}
}

func setUpFleet(a *cli.App, flags *pflag.FlagSet) cli.Action {
	// mcpm passes this flag when it starts itself to send in the background.
	exportScope := flags.String("export-scope", "", "")
	flags.Lookup("export-scope").Hidden = true
	a.FormatFlag(flags)
	return func(ctx context.Context, _ []string) (err error) {
		exporter := a.Fleet()
		if *exportScope != "" {
			return exporter.RunSender(ctx, fleet.ExportScope(*exportScope))
		}
		report := fleetReport{FormatVersion: change.FormatVersion}
		report.On, err = exporter.Enrol(ctx)
		if err != nil {
			return err
		}
		if report.On {
			inventoryErr := exporter.QueueInventory(a.Host)
			report.Receipt, err = exporter.Deliver(ctx)
			if err := errors.Join(inventoryErr, err); err != nil {
				return err
			}
		}
		if err := cli.PrintResult(a, report, printFleet); err != nil || report.Rejected == 0 {
			return err
		}
		return remedy.With(fmt.Errorf("the collector rejected %d of the records, and they are dropped", report.Rejected),
			"The collector's log says why")
	}
}

func printFleet(out view.Printer, report fleetReport) {
	if !report.On {
		out.Println(`This machine exports nothing. "mcpm fleet --help" says how to opt in.`)
		return
	}
	out.Println(fmt.Sprintf("This machine exports to %s over %s. Records sent now: %d.", report.Endpoint, report.Protocol,
		report.Sent))
}
