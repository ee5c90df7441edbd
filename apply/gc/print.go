package gc

import (
	"fmt"
	"path"

	"mcpm/plan/render"
)

// Print writes a report for a person. It names each tree, and counts the rest.
func Print(out render.Printer, report Report) {
	switch {
	case len(report.Freed) == 0:
		out.Say("There is nothing to free.")
	case report.DryRun:
		out.Say("Would free " + render.Size(report.FreedBytes) + ":")
	default:
		out.Say("Freed " + render.Size(report.FreedBytes) + ":")
	}
	counts, sizes := map[Kind]int{}, map[Kind]int64{}
	for _, freed := range report.Freed {
		counts[freed.Kind]++
		sizes[freed.Kind] += freed.Bytes
		if freed.Kind == Tree {
			out.Say(fmt.Sprintf("  %10s  tree %s", render.Size(freed.Bytes), path.Base(freed.Path)))
		}
	}
	nouns := map[Kind]string{
		Copy: "unused package", Archive: "archive", Capture: "tool capture", Answer: "cached answer", Leftover: "leftover",
		Undo: "unreachable rollback",
	}
	for _, kind := range []Kind{Copy, Archive, Capture, Answer, Leftover, Undo} {
		if counts[kind] > 0 {
			out.Say(fmt.Sprintf("  %10s  %s", render.Size(sizes[kind]), render.Count(counts[kind], nouns[kind])))
		}
	}

	var kept, gone []string
	for _, tree := range report.Kept {
		why := map[Reason]string{
			Interrupted: "for an interrupted apply in ", Rollback: "for a rollback in ",
			Running: "for a server that is running",
		}
		if tree.Reason != Applied {
			kept = append(kept, path.Base(tree.Path)+" "+why[tree.Reason]+tree.Checkout)
		}
	}
	for _, checkout := range report.Gone {
		gone = append(gone, fmt.Sprintf("%s (stack %q)", checkout.Root, checkout.Stack))
	}
	out.List("Kept, though no longer applied:", kept)
	out.List(`These checkouts are gone, but what they applied is kept. Run "mcpm destroy --gone DIR" for each, then "mcpm gc":`, gone)
	out.List(`mcpm no longer needs these images. If nothing else does, remove them with "docker image rm" or "podman image rm":`, report.EngineImages)
	out.List("Servers had saved files in freed trees. Those are now in mcpm's home, in:", report.Rescued)
	out.List("Left alone in mcpm's home, because a link leads there:", report.Links)
}
