package view

import (
	"fmt"
	"path"

	"mcpm/apply/gc"
)

// GC prints the items that were freed and kept. It names each installed server tree, and only counts the other
// kinds of item.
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
		gc.UnusedPackage: "unused package", gc.Archive: "archive", gc.Capture: "tool capture",
		gc.CachedResponse: "cached answer", gc.Leftover: "leftover", gc.RollbackJournal: "unreachable rollback",
	}
	for _, kind := range []gc.Kind{
		gc.UnusedPackage, gc.Archive, gc.Capture, gc.CachedResponse, gc.Leftover, gc.RollbackJournal,
	} {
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
	for _, checkout := range report.MissingCheckouts {
		gone = append(gone, fmt.Sprintf("%s (stack %q)", checkout.Root, checkout.Stack))
	}
	p.List("Kept, though no longer applied:", kept)
	p.List(`These checkouts are gone, but what they applied is kept. `+
		`Run "mcpm destroy --gone DIR" for each, then "mcpm gc":`, gone)
	p.List(`mcpm no longer needs these images. `+
		`If nothing else does, remove them with "docker image rm" or "podman image rm":`, report.EngineImages)
	p.List("Files that servers saved in the deleted packages were moved to these folders in mcpm's home:", report.Rescued)
	p.List("These paths were not cleaned, because they are reached through a symlink:", report.SkippedSymlinks)
}
