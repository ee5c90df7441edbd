package skill

import (
	"fmt"
	"slices"

	"mcpm/guard/permit"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/disk"
	"mcpm/providers/skills"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Diff compares each skill with the applied one, with the lock, and with its copies.
func (k *Kind) Diff(c *resource.Comparison) {
	c.SkillEvidence = k.evidence
	c.Result.Findings = append(c.Result.Findings, k.unmanaged...)
	for _, name := range sorted.Union(sorted.Keys(c.Desired.Record.Skills, c.Observed.Applied.Skills),
		sorted.Keys(c.NextLock.Skills)) {
		applied := resource.Lookup(c.Observed.Applied.Skills, name)
		if c.Selected.Has(addr.Skill(name)) {
			d := differ{Comparison: c, name: name, applied: applied, observed: k.observed[name]}
			d.diff(k)
		} else if applied != nil {
			c.Result.Record.Skills[name] = *applied
		}
	}
	if c.Desired.Record.Personal && c.Desired.Rules != nil {
		checkPersonal(c)
	}
}

// checkPersonal checks the personal stack's skills against the machine policy, because nobody else has reviewed them.
func checkPersonal(c *resource.Comparison) {
	for _, inherited := range c.Desired.Rules.Inherited {
		for _, name := range sorted.Keys(c.Result.Record.Skills) {
			address := addr.Skill(name)
			if found := permit.CheckPersonal(inherited, address.String()); found != nil &&
				inherited.Policy.Covers(stack.CoverSkills) {
				c.AddFinding(found.Severity, finding.ShadowSkill, address,
					fmt.Sprintf("%s is a personal skill that is not approved; that policy is set by %s", address, inherited.From),
					found.Remedy)
			}
		}
	}
}

// differ compares one skill.
type differ struct {
	*resource.Comparison
	name string
	// desired and applied are nil if there is no such skill.
	desired, applied *state.Skill
	observed         *observedSkill

	// reasons says why the skill changes, and drifted lists the copies that were changed outside mcpm.
	reasons []change.Reason
	drifted []string
}

func (d *differ) diff(k *Kind) {
	if d.desired = resource.Lookup(d.Desired.Record.Skills, d.name); d.desired != nil {
		d.desired.Summary = k.evidence[d.name].Text.Summary
	}
	before := d.diffLock()
	if d.observed != nil {
		d.diffCopies()
	}
	c := describeChange(d.name, before, d.desired)
	if d.desired != nil {
		d.Result.Record.Skills[d.name] = *d.desired
		if old, next := k.applied[d.name], d.Desired.Skills[d.name]; !old.Pin.Equal(next.Pin) {
			c.Text = diffText(old, next)
			text := disk.Present(next.Files[skills.StoredName])
			d.writePermanent(change.WholeFile{Current: d.observed.nextText, Next: text})
		}
	}
	if object, existed := c.Before.(*Object); existed {
		object.Drifted = d.drifted
	}
	if c.Reasons = slices.Compact(d.reasons); len(c.Reasons) > 0 || !change.EqualJSON(c.Before, c.After) {
		d.Add(c)
	}
}

// diffLock updates the next lock, and returns the state that the change starts from.
func (d *differ) diffLock() *state.Skill {
	old, isLocked := d.NextLock.Skills[d.name]
	switch pinned := d.Desired.Skills[d.name]; {
	case d.desired != nil && !d.Observed.Lock.HasSkillPin(d.name, pinned.Pin):
		d.NextLock.Skills[d.name], d.reasons = pinned, []change.Reason{change.NotLocked}
	case d.desired == nil && isLocked:
		delete(d.NextLock.Skills, d.name)
		d.reasons = []change.Reason{change.PinRemoved}
		if d.applied == nil {
			d.reasons = append(d.reasons, change.NeverApplied)
			return &state.Skill{Pin: old.Pin}
		}
	}
	return d.applied
}

func (d *differ) diffCopies() {
	var wanted, recorded map[string]state.SkillCopy
	if d.applied != nil {
		recorded = d.applied.Copies
	}
	if d.desired != nil {
		wanted, d.desired.Copies = d.desired.Copies, map[string]state.SkillCopy{}
	}
	for _, dir := range sorted.Keys(wanted, recorded) {
		if next, isWanted := wanted[dir]; isWanted {
			d.desired.Copies[dir] = d.writeCopy(dir, next, resource.Lookup(recorded, dir))
		} else {
			d.removeCopy(dir, recorded[dir])
		}
	}
}

// writeCopy plans to make a folder hold the desired files, and returns the folder's new record. recorded is nil if the
// applied record has no copy there.
func (d *differ) writeCopy(dir string, next state.SkillCopy, recorded *state.SkillCopy) state.SkillCopy {
	found := d.observed.copies[dir]
	switch {
	case recorded != nil:
		next = *recorded
	case found.sharedWith != nil:
		next = found.sharedWith.Skills[d.name].Copies[dir]
	default:
		next.Found, next.CreatedDirs = len(found.Snapshots) > 0, append(d.createdDirs(dir), found.missingDirs...)
	}
	if found.isDesired {
		return next
	}
	if problem, advice := d.obstacle(dir, recorded != nil); problem != "" {
		d.AddFinding(finding.Error, finding.SkillConflict, addr.Skill(d.name),
			fmt.Sprintf("%s cannot be written to %s: %s", addr.Skill(d.name), dir, problem), advice)
		d.reasons = append(d.reasons, change.Obstructed)
		return next
	}
	if recorded != nil && !found.Holds(d.applied.Pin.Contents) {
		d.reasons, d.drifted = append(d.reasons, change.Drift), append(d.drifted, dir)
	}
	d.saveEdits(dir)
	files, _ := skills.Locked(d.Desired.Skills[d.name]) // Reading its text has already shown that it is valid.
	d.replace(dir, found.Folder, files)
	return next
}

// obstacle says why a folder must not be overwritten, and what to do. It returns "" if it may be. isRecorded is true if
// the applied record has a copy of this skill there.
func (d *differ) obstacle(dir string, isRecorded bool) (problem, advice string) {
	found := d.observed.copies[dir]
	first, second := skills.Clash(sorted.Union(sorted.Keys(found.Snapshots), sorted.Keys(d.desired.Pin.Contents)))
	switch {
	case found.problem != nil:
		return found.problem.Error(), "Move that folder away, and apply again."
	case found.isSource:
		return "it is the source of another skill", "Rename one of the two."
	case found.sharedWith != nil && found.sharedWith.Stack != d.Desired.Record.Stack && len(found.Snapshots) > 0:
		return "the stack in " + found.sharedWith.Root + " has another skill there",
			"Give the skill another name, or remove it from one of the two stacks."
	case !isRecorded && !found.isKnown && !found.isSaved:
		return "it holds a skill that mcpm did not write",
			"mcpm leaves it alone. Move that folder away, or give the stack's skill another name."
	case first != "":
		return fmt.Sprintf("%q cannot replace %q in one step", second, first), "Move that folder away, and apply again."
	}
	return "", ""
}

// removeCopy plans to remove a copy, unless it is a skill's source or another checkout uses it. A copy that mcpm found
// in place also stays, except when it is in the repository and its skill leaves the stack. Such a copy came from a
// teammate's apply.
func (d *differ) removeCopy(dir string, recorded state.SkillCopy) {
	wasThereBefore := recorded.Found && (d.Desired.Destroying || !recorded.InRepo)
	switch found := d.observed.copies[dir]; {
	case found.isSource || found.sharedWith != nil || wasThereBefore:
		d.reasons = append(d.reasons, change.CopyStays)
	case found.problem != nil:
		d.AddFinding(finding.Warning, finding.SkillConflict, addr.Skill(d.name),
			fmt.Sprintf("%s stays in %s: %v", addr.Skill(d.name), dir, found.problem), "Remove that folder yourself.")
	default:
		d.saveEdits(dir)
		d.replace(dir, found.Folder, nil)
	}
}
