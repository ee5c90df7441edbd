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

func (q Inquiry) gather(ctx context.Context, ws *workspace.Workspace, name string) (e policy.SkillEvidence, err error) {
	pinned, address := q.Pins[name], addr.Skill(name)
	e.Pin = pinned.Pin
	if e.Text, err = ws.Sources.ReadSkillText(pinned); err != nil {
		return e, damagedError(address, err)
	}
	if q.TextOnly || e.Pin.IsFolder() {
		return e, nil
	}
	freshness := supply.PreferCache
	if !e.Pin.Equal(q.InUse[name].Pin) {
		freshness, e.NewOrRechecked, e.MustBeChecked = q.Freshness, true, !e.Pin.Equal(q.Checked[name].Pin)
	}
	_, done := ws.Track("checking " + address.String())
	defer done()
	evidence, err := ws.Sources.Evidence(ctx, pinned, freshness)
	if err != nil {
		return e, fmt.Errorf("cannot check %s: %w", address, err)
	}
	e.Evidence = &evidence
	for _, set := range q.Replaced {
		if old, had := set[name]; had && !old.Pin.Equal(e.Pin) && !old.Pin.IsFolder() {
			e.Replaces = append(e.Replaces, old.Pin)
			e.Republished = append(e.Republished, ws.Sources.Republished(old, pinned)...)
			// If the old pin cannot be examined, the scores are just not compared.
			if previous, err := ws.Sources.Evidence(ctx, old, supply.PreferCache); err == nil && previous.Complete() {
				e.Previous = &previous
			}
		}
	}
	return e, nil
}

func damagedError(address addr.Address, cause error) error {
	problem, _ := remedy.Split(cause)
	return finding.Refusal(finding.DigestMismatch, address,
		fmt.Sprintf("the lock of %s is damaged: %s", address, problem),
		fmt.Sprintf(`Restore %s and %s from git, or run "mcpm lock".`, lock.FileName, lock.DirName))
}
