package pinning

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/disk"
	"mcpm/providers/provenance"
	"mcpm/providers/skills"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Skills returns the skill pins in the lock. In a merge conflict it returns our side.
func (c Current) Skills() Set { return ourSide(c.skills) }

// HasSkillPin reports whether the lock has this pin for the skill, with its files intact.
func (c Current) HasSkillPin(skill string, pin lock.Pin) bool {
	return containsPin(c.skills[skill], pin)
}

// IsSkillLocked reports whether the lock has a pin that fits a skill. A folder's pin fits until a file in it changes.
func (r Resolver) IsSkillLocked(skill stack.Skill) bool {
	if skill.Package != nil {
		return len(r.fittingSkills(skill)) > 0
	}
	pinned, err := r.pinFolder(skill)
	return err == nil && containsPin(r.Current.skills[skill.Name], pinned.Pin)
}

// ResolveSkills returns a pin for each skill, or else the reason why it has none.
func (r Resolver) ResolveSkills(ctx context.Context, wanted []stack.Skill) (Set, Failures) {
	results, failures := make([]lock.Pinned, len(wanted)), make([]error, len(wanted))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, skill := range wanted {
		group.Go(func() error {
			results[i], failures[i] = r.resolveSkill(ctx, skill)
			return nil
		})
	}
	_ = group.Wait() // Errors are collected in failures.
	set, failed := Set{}, Failures{}
	for i, skill := range wanted {
		if failures[i] != nil {
			failed[addr.Skill(skill.Name).String()] = failures[i]
		} else {
			set[skill.Name] = results[i]
		}
	}
	return set, failed
}

func (r Resolver) fittingSkills(skill stack.Skill) []candidate {
	return slices.DeleteFunc(slices.Clone(r.Current.skills[skill.Name]), func(existing candidate) bool {
		return !r.Sources.SkillFits(skill, existing.Pin)
	})
}

// resolveSkill keeps a skill's fitting pin, or else resolves a new one. A repair fetches damaged files and unverified
// provenance again.
func (r Resolver) resolveSkill(ctx context.Context, skill stack.Skill) (lock.Pinned, error) {
	address := addr.Skill(skill.Name)
	if skill.Package == nil {
		return resolveAndInherit(address, nil, func() (lock.Pinned, error) { return r.pinFolder(skill) })
	}
	resolve := func() (lock.Pinned, error) {
		return r.Sources.ResolveSkill(ctx, skill, r.Cutoff(address, r.Sources.Now))
	}
	if fitting := r.fittingSkills(skill); len(fitting) > 0 && (r.Upgrade == nil || !r.Upgrade(address)) {
		// If both sides of a merge conflict fit, the later release is taken to be a deliberate upgrade.
		best := slices.MaxFunc(fitting, func(a, b candidate) int { return a.Pin.Released.Compare(b.Pin.Released) })
		switch intact, isIntact := r.intactSkill(best); {
		case !isIntact && !r.Repair:
			return lock.Pinned{}, damagedError(address, best.damage)
		case !isIntact:
			resolve = func() (lock.Pinned, error) { return r.Sources.FetchSkill(ctx, best.Pin) }
		case r.Repair && best.Pin.Provenance.State != lock.Verified:
			resolve = func() (lock.Pinned, error) { return r.Sources.AddProvenance(ctx, intact, provenance.Preference{}) }
		default:
			return intact, nil
		}
	}
	_, done := r.Track("resolving " + skill.Source())
	defer done()
	return resolveAndInherit(address, r.Current.skills[skill.Name], resolve)
}

// intactSkill returns a pin with its files, if the lock has them. A repair also tries both sides of a merge conflict,
// and checks that the files are a valid skill.
func (r Resolver) intactSkill(existing candidate) (lock.Pinned, bool) {
	if !r.Repair {
		return existing.Pinned, existing.damage == ""
	}
	for _, files := range existing.fileVersions {
		if complete := (lock.Pinned{Pin: existing.Pin, Files: files}); maps.Equal(files.Digests(), existing.Pin.Files) {
			if _, err := r.Sources.ReadSkillText(complete); err == nil {
				return complete, true
			}
		}
	}
	return lock.Pinned{}, false
}

// pinFolder returns the pin of a folder as it is now. It keeps the lock's pin if only line ends differ.
func (r Resolver) pinFolder(skill stack.Skill) (lock.Pinned, error) {
	dir, err := r.Current.repository.Resolve(filepath.Join(r.Current.root, filepath.FromSlash(skill.Dir)))
	if err != nil {
		return lock.Pinned{}, err
	}
	if !disk.Exists(filepath.Join(dir, skills.MainFile)) {
		return lock.Pinned{}, remedy.With(fmt.Errorf("there is no file %s/%s", skill.Dir, skills.MainFile),
			"Correct the skill's source, which starts at the stack's folder")
	}
	folder, err := skills.ReadFolder(dir)
	if err != nil {
		return lock.Pinned{}, err
	}
	if kept, fits := r.keepFolder(skill, folder); fits {
		return kept, nil
	}
	// A file that git ignores is one person's own, unless git ignores the whole skill. The call to git is quick and
	// local, so it needs no context that can be cancelled.
	ignored, err := r.Current.repository.IgnoredBelow(context.Background(), dir)
	if err != nil {
		return lock.Pinned{}, fmt.Errorf("cannot ask git which of its files are ignored: %w", err)
	}
	if !slices.Contains(ignored, skills.MainFile) {
		maps.DeleteFunc(folder.Snapshots, func(name string, _ disk.Snapshot) bool { return slices.Contains(ignored, name) })
	}
	if kept, fits := r.keepFolder(skill, folder); fits {
		return kept, nil
	}
	// Windows has no executable bits, so there the lock's are kept.
	var known lock.Contents
	for _, existing := range r.Current.skills[skill.Name] {
		known = existing.Pin.Contents
	}
	files := folder.Files(known)
	_, err = files.Check()
	return files.Pin(lock.Pin{Source: skill.Dir, Version: localVersion, Digest: files.Contents().Digest()}), err
}

// keepFolder returns the lock's pin if it describes the folder.
func (r Resolver) keepFolder(skill stack.Skill, folder skills.Folder) (lock.Pinned, bool) {
	for _, existing := range r.Current.skills[skill.Name] {
		old := existing.Pin
		if folder.Holds(old.Contents) && old.Equal(lock.Pin{
			Source: skill.Dir, Version: localVersion, Digest: old.Contents.Digest(), Contents: old.Contents, Files: old.Files,
		}) {
			return r.intactSkill(existing)
		}
	}
	return lock.Pinned{}, false
}
