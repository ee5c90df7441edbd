package view

import (
	"fmt"
	"path"

	"mcpm/apply/gc"
)

// GC prints the items that were freed and kept. It names each tree, and counts the other items.
func (p Printer) GC(report gc.Report) {
	switch {
	case len(report.Freed) == 0:
		p.Println("There is nothing to free.")
	case report.DryRun:
		p.Println("Would free " + Size(report.FreedBytes) + ":")
	default:
		p.Println("Freed " + Size(report.FreedBytes) + ":")
	}
	counts, sizes := map[gc.Kind]int{}, map[gc.Kind]int64{}
	for _, freed := range report.Freed {
		counts[freed.Kind]++
		sizes[freed.Kind] += freed.Bytes
		if freed.Kind == gc.Tree {
			p.Println(fmt.Sprintf("  %10s  tree %s", Size(freed.Bytes), path.Base(freed.Path)))
		}
	}
	nouns := map[gc.Kind]string{
		gc.Copy: "unused package", gc.Archive: "archive", gc.Capture: "tool capture", gc.Answer: "cached answer",
		gc.Leftover: "leftover",
		gc.Undo:     "unreachable rollback",
	}
	for _, kind := range []gc.Kind{gc.Copy, gc.Archive, gc.Capture, gc.Answer, gc.Leftover, gc.Undo} {
		if counts[kind] > 0 {
			p.Println(fmt.Sprintf("  %10s  %s", Size(sizes[kind]), Count(counts[kind], nouns[kind])))
		}
	}

	var kept, gone []string
	for _, tree := range report.Kept {
		why := map[gc.Reason]string{
			gc.Interrupted: "for an interrupted apply in ", gc.Rollback: "for a rollback in ",
			gc.Running: "for a server that is running",
		}
		if tree.Reason != gc.Applied {
			kept = append(kept, path.Base(tree.Path)+" "+why[tree.Reason]+tree.Checkout)
		}
	}
	for _, checkout := range report.Gone {
		gone = append(gone, fmt.Sprintf("%s (stack %q)", checkout.Root, checkout.Stack))
	}
	p.List("Kept, though no longer applied:", kept)
	p.List(`These checkouts are gone, but what they applied is kept. `+
		`Run "mcpm destroy --gone DIR" for each, then "mcpm gc":`, gone)
	p.List(`mcpm no longer needs these images. `+
		`If nothing else does, remove them with "docker image rm" or "podman image rm":`, report.EngineImages)
	p.List("Servers had saved files in freed trees. Those are now in mcpm's home, in:", report.Rescued)
	p.List("Left alone in mcpm's home, because a link leads there:", report.Links)
}
