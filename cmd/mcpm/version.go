package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/change"
)

type versionReport struct {
	FormatVersion int    `json:"format_version"`
	Version       string `json:"version"`
	Platform      string `json:"platform"`
}

// releaseVersion is set by the linker in a release build.
var releaseVersion string

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && releaseVersion == "" {
		return build.Main.Version
	}
	return releaseVersion
}

func versionCommand() cli.Command {
	return cli.Command{
		Name:     "version",
		Summary:  "print mcpm's version",
		LongHelp: "Prints the release's version, or the version that Go gave a build from source.",
		Example:  "mcpm version",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			a.FormatFlag(flags)
			return func(context.Context, []string) error {
				report := versionReport{
					FormatVersion: change.FormatVersion, Version: version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
				}
				return cli.PrintResult(a, report, func(out view.Printer, report versionReport) {
					out.Println(fmt.Sprintf("mcpm %s %s", report.Version, report.Platform))
				})
			}
		},
	}
}
