package skill

import (
	"context"
	"maps"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// CheckLock lists the skills that have no pin that fits, and the pins that no skill uses.
func (*Kind) CheckLock(cfg config.Config, resolver pinning.Resolver) (mismatches []resource.LockMismatch) {
	unused := resolver.Current.Skills()
	for _, skill := range cfg.Skills {
		if !resolver.IsSkillLocked(skill) {
			mismatches = append(mismatches, resource.LockMismatch{Address: addr.Skill(skill.Name)})
		}
		delete(unused, skill.Name)
	}
	for _, name := range sorted.Keys(unused) {
		mismatches = append(mismatches, resource.LockMismatch{Address: addr.Skill(name), Unused: true})
	}
	return mismatches
}

// Pin resolves the selected skills.
func (*Kind) Pin(ctx context.Context, p *resource.Pinning) {
	selected := slices.DeleteFunc(slices.Clone(p.Config.Skills), func(skill stack.Skill) bool {
		return !p.Selected.Has(addr.Skill(skill.Name))
	})
	pins, failures := p.Resolver.ResolveSkills(ctx, selected)
	p.Desired.Skills = pins
	maps.Copy(p.Failures, failures)
}

// DiffLock compares each skill's pin and text with those in the lock.
func (*Kind) DiffLock(ctx context.Context, l *resource.LockComparison) (err error) {
	old, next := l.Old.Skills, l.Desired.Skills
	if l.SkillEvidence == nil {
		l.SkillEvidence, err = Inquiry{
			Pins: next, Selected: l.Selected, InUse: old, Checked: old, Freshness: supply.PreferLive,
			Replaced: []pinning.Set{old},
		}.Gather(ctx, l.Workspace)
		if err != nil {
			return err
		}
	}
	for _, name := range sorted.Keys(old, next) {
		if l.Selected.Has(addr.Skill(name)) && !old[name].Pin.Equal(next[name].Pin) {
			c := describeChange(name, lockedSkill(l.Workspace, old, name), lockedSkill(l.Workspace, next, name))
			if c.After != nil {
				c.Text = diffText(old[name], next[name])
			}
			l.Changes = append(l.Changes, c.InferAction())
		}
	}
	return nil
}

// lockedSkill returns what a set of pins says about a skill, or nil. A damaged skill has no summary, so all the grants
// of the next version count as new.
func lockedSkill(ws *workspace.Workspace, pins pinning.Set, name string) *state.Skill {
	pinned, locked := pins[name]
	if !locked {
		return nil
	}
	text, _ := ws.Sources.ReadSkillText(pinned)
	return &state.Skill{Pin: pinned.Pin, Summary: text.Summary}
}

// describeChange returns the change between two states of a skill, of which one may be nil.
func describeChange(name string, before, after *state.Skill) change.Change {
	c := change.Change{Address: addr.Skill(name)}
	if before != nil {
		c.Before = ObjectOf(*before)
	}
	if after != nil {
		c.After = ObjectOf(*after)
	}
	if before != nil && after != nil {
		c.Wider = widenings(before.Summary, after.Summary)
	}
	return c
}
