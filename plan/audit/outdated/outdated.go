// Package outdated implements "mcpm outdated", which compares each locked server with its newer releases.
package outdated

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/advisories"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// maxParallel limits how many servers are looked up at once.
const maxParallel = 4

// Report has a row for each server and each skill that comes from a package.
type Report struct {
	FormatVersion int   `json:"format_version"`
	Servers       []Row `json:"servers"`
	Skills        []Row `json:"skills,omitempty"`
}

// Row compares one server's releases.
type Row struct {
	Address addr.Address `json:"address"`
	Locked  Release      `json:"locked"`
	// InRange is the newest release that the server's version attribute allows, and Newest is the newest of all.
	InRange Release `json:"in_range"`
	Newest  Release `json:"newest"`
}

// Release describes one version of a server, together with its dependencies.
type Release struct {
	Version  string    `json:"version,omitempty"`
	Digest   string    `json:"digest,omitempty"`
	Released time.Time `json:"released,omitzero"`
	// Advisories is nil if they could not be checked.
	Advisories []advisories.Advisory `json:"advisories"`
	// Unchecked says why the release could not be looked up. The other fields are then empty.
	Unchecked string `json:"unchecked,omitempty"`
}

// Check asks the registries for each server's newer releases. It changes nothing but the cache.
func Check(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (Report, error) {
	desired, err := plan.DesiredFromLock(ctx, ws, vars)
	if err != nil {
		return Report{}, err
	}
	var servers []stack.Server
	for _, server := range desired.Stack.Servers {
		if server.Package != nil {
			servers = append(servers, server)
		}
	}
	skills := slices.DeleteFunc(slices.Clone(desired.Stack.Skills), func(s stack.Skill) bool { return s.Package == nil })
	report := Report{change.FormatVersion, make([]Row, len(servers)), make([]Row, len(skills))}
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, server := range servers {
		group.Go(func() error {
			report.Servers[i] = compare(ctx, ws, addr.Server(server.Name), desired.Pins[server.Name], *server.Package, "",
				func(want stack.Package) (lock.Pinned, error) {
					return ws.Sources.Resolve(ctx, supply.Request{Want: want})
				})
			return ctx.Err()
		})
	}
	for i, skill := range skills {
		group.Go(func() error {
			report.Skills[i] = compareSkill(ctx, ws, skill, desired.Skills[skill.Name])
			return ctx.Err()
		})
	}
	return report, group.Wait()
}

// Complete reports whether every release could be looked up.
func (r Report) Complete() bool {
	for _, row := range slices.Concat(r.Servers, r.Skills) {
		if row.Locked.Unchecked+row.InRange.Unchecked+row.Newest.Unchecked != "" {
			return false
		}
	}
	return true
}

// compare looks up the newest release that requested allows, and the newest release of all. anyVersion is the version
// constraint that stands for "any release" in that package's source. resolve returns the newest release that a
// package's constraint allows.
func compare(
	ctx context.Context, ws *workspace.Workspace, address addr.Address, locked lock.Pinned, requested stack.Package,
	anyVersion string, resolve func(stack.Package) (lock.Pinned, error),
) Row {
	row := Row{Address: address}
	_, done := ws.Track("checking " + row.Address.String())
	defer done()
	row.Locked = describe(ctx, ws, locked)
	newest := func(requested stack.Package) Release {
		pinned, err := resolve(requested)
		if err != nil {
			return unchecked(err)
		}
		return describe(ctx, ws, pinned)
	}
	row.InRange = newest(requested)
	row.Newest = row.InRange
	if requested.Version != "" {
		requested.Version = anyVersion
		row.Newest = newest(requested)
	}
	return row
}

// describe looks up the release date and the advisories of a pin.
func describe(ctx context.Context, ws *workspace.Workspace, pinned lock.Pinned) Release {
	evidence, err := ws.Sources.Evidence(ctx, pinned, supply.PreferLive)
	if err != nil {
		return unchecked(err)
	}
	release := Release{Version: pinned.Pin.Version, Digest: pinned.Pin.Digest, Released: evidence.TopRelease().At}
	if evidence.Advisories.Checked() {
		release.Advisories = append([]advisories.Advisory{}, evidence.Advisories.Value...)
	}
	return release
}

func unchecked(cause error) Release {
	problem, _ := remedy.Split(cause)
	return Release{Unchecked: problem}
}
