package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"mcpm/plan/change"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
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

func versionCommand() command {
	return command{
		name:     "version",
		summary:  "print mcpm's version",
		longHelp: "Prints the release's version, or the version that Go gave a build from source.",
		example:  "mcpm version",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			a.formatFlag(flags)
			return func(context.Context, []string) error {
				report := versionReport{
					FormatVersion: change.FormatVersion, Version: version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
				}
				return printResult(a, report, func(out view.Printer, report versionReport) {
					out.Println(fmt.Sprintf("mcpm %s %s", report.Version, report.Platform))
				})
			}
		},
	}
}
