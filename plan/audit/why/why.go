// Package why implements "mcpm why", which explains a server's trust score or lists the servers that depend on a
// package.
package why

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/resource/server"
	"mcpm/plan/trust"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// Explanation describes a server, a package, or both if they have the same name.
type Explanation struct {
	FormatVersion int `json:"format_version"`
	// Server is nil unless the name is a server's. Trust is nil unless that server has a pin.
	Server *resource.Instance `json:"server"`
	// Skill is set instead of Server if the name is a skill's.
	Skill    *resource.Instance `json:"skill,omitempty"`
	Trust    *trust.Score       `json:"trust"`
	Packages []Dependency       `json:"packages"`
	Findings []finding.Finding  `json:"findings"`
}

// Dependency is a package, and a server that depends on it or a skill that comes from it.
type Dependency struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Owner is the address of that server or skill.
	Owner addr.Address `json:"server"`
}

// Explain describes subject, which is the name of a locked server or skill, or a package as NAME[@VERSION].
func Explain(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string, subject string,
) (Explanation, error) {
	desired, err := plan.DesiredFromLock(ctx, ws, vars)
	if err != nil {
		return Explanation{}, err
	}
	explanation := Explanation{FormatVersion: change.FormatVersion, Findings: []finding.Finding{}}
	var packageNames []string
	explanation.Packages, packageNames, err = findPackage(ws, desired, subject)
	if err != nil {
		return Explanation{}, err
	}
	name := strings.TrimPrefix(subject, "server.")
	if _, isServer := desired.Rules.Servers[name]; !isServer {
		if skill := strings.TrimPrefix(subject, "skill."); desired.Skills[skill].Pin.IsSkill() {
			return explanation.explainSkill(ctx, ws, desired, skill)
		}
		if len(explanation.Packages) > 0 {
			return explanation, nil
		}
		names := slices.Concat(sorted.Keys(desired.Rules.Servers), sorted.Keys(desired.Skills), packageNames)
		return Explanation{}, remedy.With(fmt.Errorf("no server is called %q, and none brings in such a package", subject),
			"%s", diag.DidYouMean(name, names, `"mcpm status" lists the servers`))
	}
	address := addr.Server(name)
	evidence, err := server.NewEvidenceRequests(desired, resource.Select(address), desired.Pins).Gather(ctx, ws)
	if err != nil {
		return Explanation{}, err
	}
	explanation.Server = &resource.Instance{
		Address: address, Object: server.ObjectOf(desired.Record, name, ws.Root()),
	}
	if pinEvidence := evidence[name].Evidence; pinEvidence != nil {
		explanation.Trust = new(pinEvidence.Score(ws.Sources.Now))
	}
	for _, found := range desired.Rules.Check(desired.AddTools(evidence, nil, state.Record{}), ws.Sources.Now) {
		if found.Address == address {
			explanation.Findings = append(explanation.Findings, found)
		}
	}
	finding.Sort(explanation.Findings)
	return explanation, nil
}

// findPackage returns each occurrence of a package in the lock. It also returns the names of all locked packages.
func findPackage(
	ws *workspace.Workspace, desired resource.Desired, subject string,
) (found []Dependency, names []string, err error) {
	found = []Dependency{}
	// Python packages do not distinguish between "-", "_" and ".".
	normalizer := strings.NewReplacer("_", "-", ".", "-")
	sameName := func(a, b string) bool { return strings.EqualFold(normalizer.Replace(a), normalizer.Replace(b)) }
	for _, address := range desired.LockContents().Addresses() {
		pinned := desired.Pins[address.Name()]
		if address.Kind() == addr.KindSkill {
			pinned = desired.Skills[address.Name()]
		}
		if address.Kind() == addr.KindModule || pinned.Pin.Source == "" || pinned.Pin.IsFolder() {
			continue
		}
		packages, err := ws.Sources.Packages(pinned)
		if err != nil {
			return nil, nil, resource.DamagedLockError(address.Name(), err)
		}
		for _, pkg := range packages {
			names = append(names, pkg.Name)
			if sameName(subject, pkg.Name) || sameName(subject, pkg.Name+"@"+pkg.Version) {
				found = append(found, Dependency{Name: pkg.Name, Version: pkg.Version, Owner: address})
			}
		}
	}
	return slices.Compact(found), sorted.Union(names), nil
}
