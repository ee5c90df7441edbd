package view

import (
	"fmt"
	"strings"

	"mcpm/apply"
	"mcpm/apply/pack"
	"mcpm/plan"
	"mcpm/plan/audit/status"
	"mcpm/plan/pinning"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// Result prints the totals and next steps of a workflow, after a heading such as "Applied". It prints nothing if
// nothing changed.
func (p Printer) Result(heading string, result apply.Result) {
	if !result.Applied || len(result.Changes) == 0 {
		return
	}
	p.line()
	p.line(span{bold, heading + ": "}, span{
		plain, formatTotals(result.Report, "created", "updated", "deleted", "adopted"),
	})
	p.Findings(result.TrialFindings)
	p.List("What is left for you to do:", result.NextSteps)
}

// Lock prints the result of "mcpm lock".
func (p Printer) Lock(planned plan.LockPlan) {
	p.Changes(planned.Changes)
	if len(planned.Changes) > 0 {
		p.ContextSizes(planned.Tools)
	}
	p.Println(p.lockSummary(planned))
	p.Findings(planned.Findings)
}

func (p Printer) lockSummary(planned plan.LockPlan) string {
	var failed []string
	for _, name := range sorted.Keys(planned.Failures) {
		failed = append(failed, pinning.FailedAddress(name).String())
	}
	switch {
	case planned.BlocksWrite():
		return "Refused. The lock was not changed."
	case len(failed) > 0 && len(planned.Writes) == 0:
		return "Could not lock " + strings.Join(failed, ", ") + ". The lock was not changed."
	case len(failed) > 0:
		return "Could not lock " + strings.Join(failed, ", ") + ". Wrote the rest of the lock."
	case planned.Refused() && len(planned.Writes) > 0:
		return "Wrote the lock, so that a review can see it. It cannot be applied as it is."
	case planned.HadConflict:
		return "Repaired the merge conflict in " + lock.FileName + ". Add it and " + lock.DirName + "/ to finish the merge."
	case len(planned.Writes) > 0 && !planned.Targeted && len(planned.Desired.LockContents().Addresses()) == 0:
		return "Wrote " + lock.FileName + ". It has no server to pin."
	case len(planned.Writes) > 0 && p.Personal:
		return `Wrote the lock. "mcpm apply" installs it.`
	case len(planned.Writes) > 0:
		return "Wrote the lock. Commit " + lock.FileName + " and " + lock.DirName + "/."
	case planned.Targeted:
		return "No changes. The lock matches the targets."
	}
	return "No changes. The lock matches the stack."
}

// Applied prints the resources of the last apply.
func (p Printer) Applied(applied status.Applied) {
	if len(applied.Resources) == 0 {
		p.Println(`Nothing has been applied from this checkout. "mcpm plan" shows what would be.`)
		return
	}
	p.Println(fmt.Sprintf("The stack %q, as applied from %s:", applied.Stack, applied.Root))
	for _, instance := range applied.Resources {
		p.line()
		p.instance(instance)
	}
}

// Unpacked prints the result of "mcpm store unpack".
func (p Printer) Unpacked(unpacked pack.Unpacked) {
	p.Println(fmt.Sprintf("Took %s (%s) that the cache lacked, each with the lock's hash.",
		Count(unpacked.Archives, "archive"), Size(unpacked.Bytes)))
	if unpacked.Ignored > 0 {
		p.Println(fmt.Sprintf("Passed over %s that the lock does not name for %s.", Count(unpacked.Ignored, "file"),
			source.ThisPlatform()))
	}
	if len(unpacked.Missing) == 0 {
		p.Println(fmt.Sprintf(`"mcpm apply --frozen --offline" can now install %s.`,
			Count(len(unpacked.Servers), "server")))
	}
}
