package skill

import (
	"context"
	"fmt"
	"slices"

	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// maxParallel limits how many skills are read at once.
const maxParallel = 8

// Inquiry says what to find out about some skills.
type Inquiry struct {
	Pins     pinning.Set
	Selected resource.Selection
	// TextOnly reads only the lock, and asks no registry or advisory service.
	TextOnly bool
	// InUse holds the pins for which a cached answer is enough. Freshness says how new any other pin's answer must be.
	InUse     pinning.Set
	Freshness supply.Freshness
	// Checked holds the pins that were checked earlier, and so are accepted even if a check cannot run now.
	Checked pinning.Set
	// Replaced holds the pins that the new pins replace, ending with the applied ones.
	Replaced []pinning.Set
}

// Gather reads each selected skill, and asks its source and the advisory service about it.
func (q Inquiry) Gather(ctx context.Context, ws *workspace.Workspace) (map[string]policy.SkillEvidence, error) {
	names := slices.DeleteFunc(sorted.Keys(q.Pins), func(name string) bool { return !q.Selected.Has(addr.Skill(name)) })
	return resource.Gather(names, func(name string) (policy.SkillEvidence, error) { return q.gather(ctx, ws, name) })
}

func (q Inquiry) gather(
	ctx context.Context, ws *workspace.Workspace, name string,
) (found policy.SkillEvidence, err error) {
	pinned, address := q.Pins[name], addr.Skill(name)
	found.Pin = pinned.Pin
	if found.Text, err = ws.Sources.ReadSkillText(pinned); err != nil {
		return found, damagedError(address, err)
	}
	if q.TextOnly || found.Pin.IsFolder() {
		return found, nil
	}
	freshness := supply.PreferCache
	if !found.Pin.Equal(q.InUse[name].Pin) {
		freshness, found.NewOrRechecked = q.Freshness, true
		found.MustBeChecked = !found.Pin.Equal(q.Checked[name].Pin)
	}
	_, done := ws.Track("checking " + address.String())
	defer done()
	evidence, err := ws.Sources.Evidence(ctx, pinned, freshness)
	if err != nil {
		return found, fmt.Errorf("cannot check %s: %w", address, err)
	}
	found.Evidence = &evidence
	for _, set := range q.Replaced {
		if old, had := set[name]; had && !old.Pin.Equal(found.Pin) && !old.Pin.IsFolder() {
			found.Replaces = append(found.Replaces, old.Pin)
			found.Republished = append(found.Republished, ws.Sources.Republished(old, pinned)...)
			// If the old pin cannot be examined, the scores are just not compared.
			if previous, err := ws.Sources.Evidence(ctx, old, supply.PreferCache); err == nil && previous.Complete() {
				found.Previous = &previous
			}
		}
	}
	return found, nil
}

func damagedError(address addr.Address, cause error) error {
	problem, _ := remedy.Split(cause)
	return finding.Refusal(finding.DigestMismatch, address,
		fmt.Sprintf("the lock of %s is damaged: %s", address, problem),
		fmt.Sprintf(`Restore %s and %s from git, or run "mcpm lock".`, lock.FileName, lock.DirName))
}
