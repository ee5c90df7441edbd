package plan

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"mcpm/plan/change"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/managed"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// Saved is a plan in a file. Applying it makes a new plan from Desired, ignoring the current stack, and proceeds
// only if each change still starts from the same state.
type Saved struct {
	disk.Versioned
	Report  change.Report    `json:"report"`
	Home    state.Home       `json:"home"`
	Desired resource.Desired `json:"desired"`
	// AppliedStack is the name that the stack was applied under, if it was applied.
	AppliedStack string `json:"applied_stack,omitempty"`
	// Baselines has a digest of the state that each change starts from. The digests are salted, because that state
	// includes entries that may hold secrets.
	Baselines []string `json:"bases"`
	Salt      string   `json:"salt"`
}

var savedFormat = disk.Format[Saved]{Name: "saved plan", Version: 3, Remedy: `Make one with "mcpm plan --out FILE"`}

// Save writes the plan to a private file. It overwrites nothing but another saved plan.
func (p Plan) Save(path string, home state.Home) error {
	if old, err := disk.Read(path); err == nil && len(old.Data) > 0 {
		if _, err := LoadSaved(path); err != nil {
			return remedy.With(fmt.Errorf("%s exists and is not a saved plan", path),
				"Give --out another name, or delete that file")
		}
	}
	saved := Saved{
		Versioned: savedFormat.Current(), Report: p.Report, Home: home,
		Desired: p.Desired.WithPinsOf(selectChanged(p.Changes)), AppliedStack: p.Observed.Applied.Stack, Salt: rand.Text(),
		Baselines: []string{},
	}
	for _, c := range p.Changes {
		saved.Baselines = append(saved.Baselines, p.baseline(c, saved.Salt))
	}
	return savedFormat.Save(path, saved)
}

func selectChanged(changes []change.Change) resource.Selection {
	selected := resource.Select()
	for _, c := range changes {
		selected.Only[c.Address] = true
	}
	return selected
}

// baseline returns the salted digest of the state that a change starts from. See [resource.Kind.Baseline].
func (p Plan) baseline(c change.Change, salt string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(salt+p.kinds.forAddress(c.Address).Baseline(c, p.Observed))))
}

// LoadSaved reads a saved plan.
func LoadSaved(path string) (Saved, error) {
	saved, err := savedFormat.Load(path)
	switch {
	case err != nil:
		return Saved{}, err
	case saved.Version() == 0:
		return Saved{}, remedy.With(fmt.Errorf("there is no file %s", path), "%s", savedFormat.Remedy)
	case saved.Salt == "" || len(saved.Baselines) != len(saved.Report.Changes) ||
		DecodeObjects(saved.Report.Changes) != nil:
		return Saved{}, remedy.With(fmt.Errorf("%s is not a valid %s", path, savedFormat.Name), "%s", savedFormat.Remedy)
	}
	return saved, nil
}

// Resume turns a saved plan back into one that can be applied, unless it is stale. With keepLock, it also refuses a
// plan that changes the lock.
func Resume(ctx context.Context, ws *workspace.Workspace, path string, keepLock bool) (Plan, error) {
	saved, err := LoadSaved(path)
	if err != nil {
		return Plan{}, err
	}
	if root := saved.Desired.Record.Root; root != ws.Root() || saved.Home != ws.Home {
		return Plan{}, remedy.With(
			fmt.Errorf("the plan was made for the checkout %s, with mcpm's home in %s", root, saved.Home),
			"Apply it there, or plan again here")
	}
	const repair = false
	current, err := pinning.Read(ws.Repo, ws.Root(), repair)
	if err != nil {
		return Plan{}, err
	}
	desired := saved.Desired
	for _, resumer := range implementing[resource.Resumer](newKinds()) {
		if err := resumer.Resume(ws, &desired); err != nil {
			return Plan{}, err
		}
	}
	machinePolicies, err := managed.Policies()
	if err != nil {
		return Plan{}, err
	}
	desired.Rules = cmp.Or(desired.Rules, &policy.Rules{}).WithMachinePolicies(machinePolicies)
	const recheck = true
	resumed, err := compare(ctx, ws, desired, current, selectChanged(saved.Report.Changes), recheck)
	if err != nil {
		return Plan{}, err
	}
	if stale := saved.staleItems(resumed); len(stale) > 0 {
		return Plan{}, resource.StaleError(stale...)
	}
	if keepLock && len(resumed.LockWrites)+len(resumed.Uncaptured) > 0 {
		return Plan{}, mismatchError(frozenSuffix, []string{"the saved plan changes it"})
	}
	return resumed, nil
}

// staleItems names each resource that the saved plan changes and whose state has changed since the plan was saved.
func (s Saved) staleItems(current Plan) []string {
	var stale []string
	if name := current.Observed.Applied.Stack; name != s.AppliedStack && name != s.Desired.Record.Stack {
		stale = append(stale, "the stack's name")
	}
	for i, c := range s.Report.Changes {
		if current.baseline(c, s.Salt) != s.Baselines[i] {
			stale = append(stale, c.Address.String())
		}
	}
	return sorted.Union(stale)
}
