package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/pflag"

	"mcpm/plan"
	"mcpm/plan/render"
)

type versionReport struct {
	FormatVersion int    `json:"format_version"`
	Version       string `json:"version"`
	Platform      string `json:"platform"`
}

func versionCommand() command {
	return command{
		name:    "version",
		summary: "print mcpm's version",
		about:   "Prints the version that the Go toolchain stamped into this program.",
		example: "mcpm version",
		bind: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			return func(context.Context, []string) error {
				report := versionReport{FormatVersion: plan.ReportVersion, Version: "unknown", Platform: runtime.GOOS + "/" + runtime.GOARCH}
				if build, ok := debug.ReadBuildInfo(); ok {
					report.Version = build.Main.Version
				}
				return emit(a, report, func(out render.Printer, report versionReport) {
					out.Say(fmt.Sprintf("mcpm %s %s", report.Version, report.Platform))
				})
			}
		},
	}
}
