package skill

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/inventory"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/skills"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Review shows each changed sentence and each change in what a skill may run, compares each new pin with its source,
// and checks the skills that are committed in the clients' folders.
func (*Kind) Review(ctx context.Context, r *resource.Review) (err error) {
	ws, base, head := r.Workspace, r.Base.Skills, r.Desired.Skills
	inquiry := Inquiry{Pins: head, InUse: base, Freshness: supply.RequireLive, Replaced: []pinning.Set{base}}
	if ws.Offline {
		inquiry.Checked, inquiry.Freshness = head, supply.PreferLive
	}
	if r.SkillEvidence, err = inquiry.Gather(ctx, ws); err != nil {
		return err
	}
	for name, skill := range r.SkillEvidence {
		// A new OCI digest counts as released now, because a pull request can put any date into the lock, and the registry
		// has no date to check it against.
		if skill.NewOrRechecked && skill.Pin.IsImage() && skill.Pin.Digest != base[name].Pin.Digest {
			skill.Evidence.Pin.Released = ws.Sources.Now
		}
	}
	for _, name := range sorted.Keys(r.Base.Record.Skills, r.Desired.Record.Skills) {
		before, after := reviewedSkill(ws, r.Base, name), reviewedSkill(ws, r.Desired, name)
		c := describeChange(name, before, after)
		if after != nil {
			c.Text = diffText(base[name], head[name])
			if before == nil {
				c.Wider = widenings(skills.Summary{}, after.Summary)
			}
		}
		if !change.EqualJSON(c.Before, c.After) {
			r.Add(c)
		}
	}
	checkCommitted(ctx, r)
	return nil
}

// reviewedSkill returns a skill as one side of a review has it, or nil. It leaves out the skill's copies, since the
// list of clients determines them.
func reviewedSkill(ws *workspace.Workspace, side resource.Desired, name string) *state.Skill {
	recorded, declared := side.Record.Skills[name]
	if !declared {
		return nil
	}
	skill := lockedSkill(ws, side.Skills, name)
	skill.Clients = recorded.Clients
	return skill
}

// checkCommitted refuses a committed copy that differs from the lock, because a client would load it after a git pull.
// A copy need not be committed. The check covers the folders of every client, so that a pull request cannot hide a
// skill by taking its client out of the stack.
func checkCommitted(ctx context.Context, r *resource.Review) {
	ws := r.Workspace
	approved := Approved(ws, r.Desired.Record, r.Desired.Rules.ForCommittedFiles(*r.Base.Rules).UnmanagedSkills())
	folders := inventory.SkillFolders(ws.Machine, ws.Root(), inventory.EveryClient(stack.ScopeProject))
	var others []inventory.Skill
	for _, found := range inventory.FindSkills(ws.Root(), folders) {
		desired, isDesired := r.Desired.Record.Skills[found.Name]
		_, isCopy := desired.Copies[found.Resolved]
		_, wasCopy := r.Base.Record.Skills[found.Name].Copies[found.Resolved]
		problem := ""
		switch {
		case slices.Contains(approved.OwnFolders, found.Resolved):
			continue
		case isDesired && !holdsOnly(ctx, ws, found.Resolved, desired.Pin.Contents):
			problem = "is not as the lock has it in"
		case wasCopy && !isCopy && holdsOnly(ctx, ws, found.Resolved, r.Base.Record.Skills[found.Name].Pin.Contents):
			problem = "should no longer be in"
		case isDesired || len(approved.Policies) == 0:
			continue
		}
		if ws.Repo.Ignores(ctx, found.Path) {
			continue
		}
		found.Path, _ = disk.Within(ws.Repo.Top, found.Path)
		if problem == "" {
			others = append(others, found)
			continue
		}
		r.Findings = append(r.Findings, finding.Finding{
			Rule: finding.ClientFileOutdated, Severity: finding.Error, Address: addr.Skill(found.Name),
			Message: fmt.Sprintf("%s %s %s", addr.Skill(found.Name), problem, filepath.ToSlash(found.Path)),
			Remedy:  `Run "mcpm apply" and commit that folder, or remove it from git.`,
		})
	}
	r.Findings = append(r.Findings, approved.Check(others)...)
}

// holdsOnly reports whether a folder has exactly the given files. Generated files count too if they are committed,
// since Python would run what is in __pycache__. The executable bits do not, since a commit from Windows lacks them.
func holdsOnly(ctx context.Context, ws *workspace.Workspace, dir string, contents lock.Contents) bool {
	if dir == "" {
		return false
	}
	folder, err := skills.ReadFolder(dir, contents)
	return err == nil && maps.EqualFunc(folder.Files(nil).Contents(), contents, func(a, b lock.FileSum) bool {
		return a.Digest == b.Digest
	}) && !slices.ContainsFunc(folder.ByProducts, func(name string) bool {
		tracked, err := ws.Repo.Tracks(ctx, filepath.Join(dir, filepath.FromSlash(name)))
		return tracked || err != nil
	})
}
