package policy

import (
	"slices"
	"strings"

	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

var needlessScripts = []string{
	"@google/genai", "@parcel/watcher", "@scarf/scarf", "@swc/core", "bufferutil", "core-js", "core-js-pure",
	"cpu-features",
	"es5-ext", "esbuild", "fsevents", "msgpackr-extract", "msw", "protobufjs", "ssh2", "unrs-resolver", "utf-8-validate",
}

// WorksWithoutScript knows common packages whose install script only prints,
// checks, or builds what they also bring ready-made or can do without.
func WorksWithoutScript(name string) bool { return slices.Contains(needlessScripts, name) }

func (j *judge) installScripts() {
	var skipped, needed []string
	for _, pkg := range j.Evidence.Tree.Scripts {
		name, _, _ := strings.Cut(pkg, " ")
		if slices.Contains(j.declared.AllowScripts, name) {
			continue
		}
		skipped = append(skipped, pkg)
		if !WorksWithoutScript(name) {
			needed = append(needed, pkg)
		}
	}
	const allow = "Name the package in the server's allow_scripts to run it in a sandbox"
	switch {
	case len(skipped) == 0 || j.policy.InstallScripts == stack.Ignore:
	case j.ReplacesRunner && len(needed) > 0 && j.policy.InstallScripts != stack.Refuse:
		j.report(finding.Error, finding.InstallScript,
			"would replace an entry that runs the install script in "+some(needed),
			"mcpm does not run it, so the server may lack what it builds. "+allow+orWaive(finding.InstallScript))
	default:
		j.report(refusedIf(j.policy.InstallScripts == stack.Refuse), finding.InstallScript,
			"has an install script in "+some(skipped),
			"It is not run, so the server may lack what it builds. "+allow+orWaive(finding.InstallScript))
	}
}
