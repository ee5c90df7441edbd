package skill

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpm/plan/inventory"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/skills"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// observedSkill is what the machine has of one skill.
type observedSkill struct {
	// copies is keyed by each folder that should have a copy, or had one.
	copies map[string]*observedCopy
	// nextText is the file in mcpm's home for the desired text. It is read only if the pin changes.
	nextText disk.Snapshot
}

// observedCopy is one folder as it is now.
type observedCopy struct {
	skills.Folder
	// problem says why the folder cannot be read or replaced.
	problem error
	// isDesired is true if the folder holds the desired files. isKnown is true if it holds some version that a stack
	// has pinned, so that replacing it loses nothing.
	isDesired, isKnown bool
	// isSource is true if a skill of the stack comes from this folder.
	isSource bool
	// sharedWith is the record of another checkout that has this copy too.
	sharedWith *state.Record
	// missingDirs lists the folders above the copy that do not exist.
	missingDirs []string
	// savedIn is the folder in mcpm's home that gets a backup of the copy, if isKnown is false. isSaved is true if the
	// backup exists already, as it does after "mcpm import".
	savedIn string
	isSaved bool
}

// observer holds the state of one call to [Kind.Observe].
type observer struct {
	*resource.Observation
	// sourceFolders holds the folders from which the stack's skills come.
	sourceFolders []string
	// otherRecords returns the records of other checkouts, and earlierLocks the lock at recent commits. Each reads them
	// only once, and only if they are needed.
	otherRecords func() []state.Record
	earlierLocks func() []lock.Lock
}

// Observe reads each copy, and gathers the evidence about each pin.
func (k *Kind) Observe(ctx context.Context, o *resource.Observation) (err error) {
	ws := o.Workspace
	r := observer{
		Observation: o, sourceFolders: SourceFolders(ws, o.Desired.Record),
		otherRecords: sync.OnceValue(func() []state.Record {
			records, _ := ws.Home.Records(ws.Root()) // A damaged record owns nothing.
			return slices.DeleteFunc(records, state.Record.Abandoned)
		}),
		earlierLocks: sync.OnceValue(func() []lock.Lock { return earlierLocks(ctx, ws) }),
	}
	k.observed, k.applied = map[string]*observedSkill{}, appliedPins(ws, o.Observed.Applied, o.Desired.Skills)
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for _, name := range sorted.Keys(o.Desired.Record.Skills, o.Observed.Applied.Skills) {
		if o.Selected.Has(addr.Skill(name)) {
			skill := &observedSkill{copies: map[string]*observedCopy{}}
			k.observed[name] = skill
			group.Go(func() error { return r.observeSkill(name, skill) })
		}
	}
	k.evidence, err = k.inquiry(o).Gather(ctx, ws)
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	if o.Desired.Rules != nil && len(o.Desired.SkillFolders) > 0 {
		found := slices.DeleteFunc(inventory.FindSkills(ws.Root(), o.Desired.SkillFolders), func(s inventory.Skill) bool {
			// Leave out mcpm's own copies, which the plan compares anyway. A plan with --target judges no other skill.
			_, desired := o.Desired.Record.Skills[s.Name].Copies[s.Resolved]
			_, applied := o.Observed.Applied.Skills[s.Name].Copies[s.Resolved]
			return desired || applied || o.Selected.IsTargeted()
		})
		approved := Approved(ws, o.Desired.Record, o.Desired.Rules.UnmanagedSkills())
		// The personal stack's skills count as the user's own, because nobody has reviewed that stack.
		isPersonal := func(record state.Record) bool { return record.Personal }
		approved.OtherRecords = slices.DeleteFunc(slices.Clone(r.otherRecords()), isPersonal)
		k.unmanaged = approved.Check(found)
	}
	return nil
}

// inquiry returns the request for the evidence about the selected skills' pins.
func (k *Kind) inquiry(o *resource.Observation) Inquiry {
	locked := o.Observed.Locked.Skills
	inquiry := Inquiry{
		Pins: o.Desired.Skills, Selected: o.Selected, TextOnly: !o.Desired.ChecksPolicy(), InUse: k.applied,
		Freshness: supply.PreferLive, Replaced: []pinning.Set{locked, k.applied},
	}
	// A checkout's first apply and --offline may skip the checks of locked pins, which were made at lock time.
	if o.Workspace.Offline || !o.Observed.Applied.Applied() {
		inquiry.Checked = locked
	}
	return inquiry
}

// appliedPins returns the pins on this machine. Those whose text is no longer in mcpm's home have no files.
func appliedPins(ws *workspace.Workspace, applied state.Record, desired pinning.Set) pinning.Set {
	pins := pinning.Set{}
	for name, skill := range applied.Skills {
		pins[name] = desired[name]
		if !skill.Pin.Equal(desired[name].Pin) {
			text, _ := disk.Read(ws.Home.SkillPath(skill.Pin))
			pins[name] = lock.Pinned{Pin: skill.Pin, Files: lock.Files{skills.StoredName: text.Data}}
		}
	}
	return pins
}

// SourceFolders returns the resolved folder of each skill that comes from the repository.
func SourceFolders(ws *workspace.Workspace, record state.Record) (folders []string) {
	for _, skill := range record.Skills {
		if skill.Pin.IsFolder() {
			if dir, err := ws.Repo.Resolve(filepath.Join(ws.Root(), filepath.FromSlash(skill.Pin.Source))); err == nil {
				folders = append(folders, dir)
			}
		}
	}
	return folders
}

// Approved returns the skills that a record and some policies allow.
func Approved(ws *workspace.Workspace, record state.Record, policies []stack.Policy) inventory.ApprovedSkills {
	approved := inventory.ApprovedSkills{
		Declared: map[string][]lock.Contents{}, OwnFolders: SourceFolders(ws, record), Policies: policies,
	}
	for name, skill := range record.Skills {
		approved.Declared[name] = []lock.Contents{skill.Pin.Contents}
	}
	return approved
}

// earlierLocks returns the lock at recent commits. A committed copy of a skill is one of those versions.
func earlierLocks(ctx context.Context, ws *workspace.Workspace) (locks []lock.Lock) {
	const maxCommits = 20
	for _, text := range ws.Repo.History(ctx, filepath.Join(ws.Root(), lock.FileName), maxCommits) {
		if parsed, err := lock.Parse(text); err == nil {
			locks = append(locks, parsed)
		}
	}
	return locks
}

func (r observer) observeSkill(name string, skill *observedSkill) error {
	desired, applied := r.Desired.Record.Skills[name], r.Observed.Applied.Skills[name]
	for _, dir := range sorted.Keys(desired.Copies, applied.Copies) {
		found, err := r.observeCopy(name, dir, desired.Copies[dir].InRepo || applied.Copies[dir].InRepo)
		if err != nil {
			return err
		}
		skill.copies[dir] = found
	}
	if !desired.Pin.IsSkill() || desired.Pin.Equal(applied.Pin) {
		return nil
	}
	path, err := disk.Resolve(r.Workspace.Home.SkillPath(desired.Pin))
	if err == nil {
		skill.nextText, err = disk.Read(path)
	}
	return err
}

var errLink = errors.New("it is a link, or lies behind a new one")

// read reads the folder, or else sets problem and returns false.
func (c *observedCopy) read(dir string, expected ...lock.Contents) bool {
	if resolved, err := disk.Resolve(dir); err != nil || resolved != dir {
		c.problem = cmp.Or(err, errLink)
	} else {
		c.Folder, c.problem = skills.ReadFolder(dir, expected...)
	}
	return c.problem == nil
}

func (r observer) observeCopy(name, dir string, inRepo bool) (*observedCopy, error) {
	desired, applied := r.Desired.Record.Skills[name].Pin.Contents, r.Observed.Applied.Skills[name].Pin.Contents
	found := &observedCopy{isSource: slices.Contains(r.sourceFolders, dir)}
	if !found.read(dir, desired, applied) {
		return found, nil
	}
	known := []lock.Contents{applied}
	if inRepo {
		known = append(known, r.Observed.Locked.Skills[name].Pin.Contents)
	} else {
		for _, record := range r.otherRecords() {
			if _, has := record.Skills[name].Copies[dir]; has {
				found.sharedWith, known = &record, append(known, record.Skills[name].Pin.Contents)
			}
		}
	}
	found.isDesired = found.Holds(desired)
	if found.isDesired {
		found.isKnown = true
		return found, nil
	}
	found.missingDirs = disk.MissingDirs(dir)
	isIn := func(earlier lock.Lock) bool { return found.Holds(earlier.Skills[name].Contents) }
	found.isKnown = len(found.Snapshots) == 0 || slices.ContainsFunc(known, found.Holds) ||
		inRepo && slices.ContainsFunc(r.earlierLocks(), isIn)
	if found.isKnown {
		return found, nil
	}
	return found, r.chooseBackup(name, found)
}

// chooseBackup chooses the backup folder for an edited copy. The folder is named after the copy's digest, so equal
// edits share one backup. If that folder now holds something else, another name is derived.
func (r observer) chooseBackup(name string, found *observedCopy) (err error) {
	contents := found.Files(nil).Contents()
	for digest := contents.Digest(); ; digest = lock.FileDigest([]byte(digest)) {
		if found.savedIn, err = disk.Resolve(r.Workspace.Home.SavedSkillDir(name, digest)); err != nil {
			return err
		}
		saved, err := skills.ReadFolder(found.savedIn, contents)
		if found.isSaved = saved.Holds(contents); err != nil || found.isSaved || len(saved.Snapshots) == 0 {
			return err
		}
	}
}
