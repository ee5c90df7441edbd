package policy

import (
	"slices"
	"strings"

	"mcpm/guard/permit"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// optionalScripts lists the packages whose install scripts are not needed; see [WorksWithoutScript].
var optionalScripts = []string{
	"@google/genai", "@parcel/watcher", "@scarf/scarf", "@swc/core", "bufferutil", "core-js", "core-js-pure",
	"cpu-features", "es5-ext", "esbuild", "fsevents", "msgpackr-extract", "msw", "protobufjs", "ssh2", "unrs-resolver",
	"utf-8-validate",
}

// WorksWithoutScript reports whether a package is known to work without its install script. Such a script only
// prints, checks, or builds something that is optional or also shipped prebuilt.
func WorksWithoutScript(name string) bool { return slices.Contains(optionalScripts, name) }

func (c *checker) checkInstallScripts() {
	var skipped, needed []string
	for _, pkg := range c.Evidence.Tree.Scripts {
		name, _, _ := strings.Cut(pkg, " ")
		if slices.Contains(c.declared.AllowScripts, name) {
			continue
		}
		skipped = append(skipped, pkg)
		if !WorksWithoutScript(name) {
			needed = append(needed, pkg)
		}
	}
	const allow = "Name the package in the server's allow_scripts to run it in a sandbox"
	switch {
	case len(skipped) == 0 || c.policy.InstallScripts == stack.Ignore:
	case c.ReplacesRunner && len(needed) > 0 && c.policy.InstallScripts != stack.Refuse:
		c.report(finding.Error, finding.InstallScript,
			"would replace an entry that runs the install script in "+listFirstFew(needed),
			"mcpm does not run it, so the server may lack what it builds. "+allow+permit.OrWaive(finding.InstallScript))
	default:
		c.report(errorIf(c.policy.InstallScripts == stack.Refuse), finding.InstallScript,
			"has an install script in "+listFirstFew(skipped),
			"It is not run, so the server may lack what it builds. "+allow+permit.OrWaive(finding.InstallScript))
	}
}
