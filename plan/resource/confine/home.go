package confine

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// Observe looks in the user's home folder for the data of each server that is about to be confined.
func (k *Kind) Observe(_ context.Context, o *resource.Observation) error {
	ws, desired := o.Workspace, o.Desired.Record
	k.site = grants.Site{Machine: ws.Machine, Home: ws.Home, Root: ws.Root(), Record: desired}
	k.homeState = map[string][]state.Refusal{}
	var paths []string
	for name, server := range desired.Servers {
		before, _ := o.Observed.Applied.ConfineOf(name)
		after, block := desired.ConfineOf(name)
		isImage := server.Package != nil && server.Package.Image != ""
		if before != "" || after == "" || isImage || confine.Level(block.Level) == confine.None {
			continue
		}
		if paths == nil {
			paths = programPaths(ws.Machine.Home)
		}
		k.homeState[name] = k.ungrantedState(namesOf(name, server), block, paths)
	}
	return nil
}

// programPaths lists the files and folders in which programs keep their data in a home folder.
func programPaths(home string) []string {
	paths := []string{}
	for _, folder := range confine.SharedInHome {
		entries, _ := os.ReadDir(filepath.Join(home, folder)) // Each system has only some of these folders.
		for _, entry := range entries {
			if folder != "." || strings.HasPrefix(entry.Name(), ".") {
				paths = append(paths, filepath.Join(home, folder, entry.Name()))
			}
		}
	}
	return paths
}

// genericParts matches the parts of a name that do not tell one server from another.
var genericParts = regexp.MustCompile(`\.(json|jsonl|db|sqlite|toml|ya?ml|[cm]?js|py)$|mcp|server|[^a-z0-9]`)

func distinctivePart(name string) string {
	return genericParts.ReplaceAllString(strings.ToLower(name), "")
}

// namesOf returns the names under which a server may keep its data.
func namesOf(name string, server state.Server) []string {
	names := []string{distinctivePart(name)}
	if server.Package != nil {
		_, packageName, _ := strings.Cut(server.Package.Pin.Source, ":")
		names = append(names, distinctivePart(packageName), distinctivePart(path.Base(packageName)))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// ungrantedState returns the refusal that the server would meet at each path that is named after the server and that
// the block does not grant. names holds the names under which the server may keep its data.
func (k *Kind) ungrantedState(names []string, block state.Confine, paths []string) (needed []state.Refusal) {
	for _, path := range paths {
		isGranted := slices.ContainsFunc(slices.Concat(block.Read, block.Write), func(grant state.Grant) bool {
			return grants.Covers([]string{path}, resource.ShowText(grant.Path, k.site.Root))
		})
		if slices.Contains(names, distinctivePart(filepath.Base(path))) && !isGranted {
			needed = append(needed, k.site.Explain(confine.Refusal{Kind: confine.RefusedHomeFile, Target: path}))
		}
	}
	return needed
}

// notePrivateHomes says, before the apply, which servers would lose sight of their data in the user's home folder.
func (k *Kind) notePrivateHomes(c *resource.Comparison) {
	for _, server := range sorted.Keys(k.homeState) {
		address, needed := addr.Server(server), k.homeState[server]
		name, block := c.Result.Record.ConfineOf(server)
		_, wasApplied := c.Observed.Applied.Servers[server]
		isAdopted := slices.ContainsFunc(c.Result.Changes, func(planned change.Change) bool {
			key := planned.Address.EntryName()
			return planned.Action == change.Adopt &&
				c.Result.Record.Files[planned.File()].Entries[key].ServerName(key) == server
		})
		found := finding.Finding{Rule: finding.PrivateHome, Severity: finding.Info, Address: address}
		switch {
		case name == "":
			continue
		case len(needed) > 0:
			found.Severity, found.Message = finding.Warning, fmt.Sprintf("%s would be refused this by %s", address,
				addr.Confine(name))
			found.Remedy = fmt.Sprintf("If that is its data, put this into %s%s:", addr.Confine(name), sharedWith(block))
			found.Lines = k.site.Lines(block, needed)
			for _, refusal := range needed {
				found.Output = append(found.Output, refusal.Action)
			}
		case wasApplied || isAdopted:
			found.Message = fmt.Sprintf("%s gets a home folder of its own, which has only what %s grants from yours",
				address, addr.Confine(name))
			found.Remedy = `If it looks for a file of yours there, "mcpm status" shows the line that grants it.`
		default:
			continue
		}
		c.Result.Findings = append(c.Result.Findings, found)
	}
}
