package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"mcpm/plan/change"

	"github.com/spf13/pflag"

	"mcpm/apply/fleet"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/spec/remedy"
)

type fleetReport struct {
	FormatVersion int  `json:"format_version"`
	On            bool `json:"on"`
	fleet.Receipt
}

func fleetCommand() command {
	return command{
		name:    "fleet",
		summary: "report this machine to an OpenTelemetry collector",
		longHelp: `Sends what each checkout runs, and any applies, drift and guard events that are
still queued, and says whether they arrived. With MCPM_FLEET=on, this command
and "mcpm apply" save the settings in the OTEL_ variables, and the machine exports
from then on. They are read at no other time. MCPM_FLEET=off stops the export.`,
		example: "MCPM_FLEET=on OTEL_EXPORTER_OTLP_ENDPOINT=https://otel.example.com mcpm fleet\nmcpm fleet",
		setUp:   setUpFleet,
	}
}

func setUpFleet(a *app, flags *pflag.FlagSet) action {
	// mcpm passes this flag when it starts itself to send in the background.
	exportScope := flags.String("export-scope", "", "")
	flags.Lookup("export-scope").Hidden = true
	a.formatFlag(flags)
	return func(ctx context.Context, _ []string) (err error) {
		exporter := a.fleet()
		if *exportScope != "" {
			return exporter.RunSender(ctx, fleet.ExportScope(*exportScope))
		}
		report := fleetReport{FormatVersion: change.FormatVersion}
		report.On, err = exporter.Enrol(ctx)
		if err != nil {
			return err
		}
		if report.On {
			inventoryErr := exporter.QueueInventory(a.host)
			report.Receipt, err = exporter.Deliver(ctx)
			if err := errors.Join(inventoryErr, err); err != nil {
				return err
			}
		}
		if err := printResult(a, report, printFleet); err != nil || report.Rejected == 0 {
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

func (a *app) fleet() fleet.Fleet {
	warned := map[string]bool{}
	return fleet.Fleet{Home: a.host.Home, Version: version(), Getenv: os.Getenv, Warn: func(warning string) {
		if !warned[warning] {
			warned[warning] = true
			a.stderr().Println(warning + ".")
		}
	}}
}
