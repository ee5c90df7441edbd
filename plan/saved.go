package plan

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/disk"
	"mcpm/providers/managed"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
)

// Saved is a plan in a file. Applying it plans again from Desired, whatever
// the stack says by then, and goes ahead only if each change still starts from
// what it started from.
type Saved struct {
	disk.Versioned
	Report  Report     `json:"report"`
	Home    state.Home `json:"home"`
	Desired Desired    `json:"desired"`
	// AppliedStack is the name that the stack was applied under, if it was.
	AppliedStack string `json:"applied_stack,omitempty"`
	// Bases has a salted digest for each change: other people's entries may hold secrets.
	Bases []string `json:"bases"`
	Salt  string   `json:"salt"`
}

var savedFormat = disk.Format[Saved]{Name: "saved plan", Version: 3, Remedy: `Make one with "mcpm plan --out FILE"`}

// Save writes the plan to a private file, replacing nothing but another plan.
func (w *Workspace) Save(p Plan, path string) error {
	if old, err := disk.Read(path); err == nil && len(old.Data) > 0 {
		if _, err := LoadSaved(path); err != nil {
			return remedy.With(fmt.Errorf("%s exists and is not a saved plan", path),
				"Give --out another name, or delete that file")
		}
	}
	saved := Saved{
		Versioned: savedFormat.Current(), Report: p.Report, Home: w.Home, Desired: p.Desired,
		AppliedStack: p.Observed.Applied.Stack, Salt: rand.Text(),
	}
	selected := exactly(p.Changes)
	saved.Desired.Pins = pinning.Set{}
	for name, pinned := range p.Desired.Pins {
		if selected.Has(addr.Server(name)) {
			saved.Desired.Pins[name] = pinned
		}
	}
	saved.Bases = p.Observed.bases(p.Changes, saved.Salt)
	return savedFormat.Save(path, saved)
}

// LoadSaved reads a saved plan.
func LoadSaved(path string) (Saved, error) {
	saved, err := savedFormat.Load(path)
	switch {
	case err != nil:
		return Saved{}, err
	case saved.Version() == 0:
		return Saved{}, remedy.With(fmt.Errorf("there is no file %s", path), "%s", savedFormat.Remedy)
	case saved.Salt == "" || len(saved.Bases) != len(saved.Report.Changes):
		return Saved{}, remedy.With(fmt.Errorf("%s is not a valid %s", path, savedFormat.Name), "%s", savedFormat.Remedy)
	}
	return saved, nil
}

// Resume turns a saved plan back into one that can be applied, unless it is stale.
func (w *Workspace) Resume(ctx context.Context, path string, keepLock bool) (Plan, error) {
	saved, err := LoadSaved(path)
	if err != nil {
		return Plan{}, err
	}
	if root := saved.Desired.Record.Root; root != w.Root() || saved.Home != w.Home {
		return Plan{}, remedy.With(
			fmt.Errorf("the plan was made for the checkout %s, with mcpm's home in %s", root, saved.Home),
			"Apply it there, or plan again here")
	}
	current, err := pinning.Read(w.Repo, w.Root(), false)
	if err != nil {
		return Plan{}, err
	}
	for path, file := range saved.Desired.Record.Files {
		if resolved, err := w.resolveClientFile(path, file.InRepo); err != nil || resolved != path {
			return Plan{}, staleError([]string{path})
		}
	}
	desired, err := saved.Desired.withCaptures(nil)
	if err != nil {
		return Plan{}, err
	}
	if saved.Desired.Captures == nil { // The first format knew of none, so it must drop none.
		desired.Captures = nil
	}
	bounds, err := managed.Bounds()
	if err != nil {
		return Plan{}, err
	}
	desired.Rules = cmp.Or(desired.Rules, &policy.Rules{}).OnMachine(bounds)
	resumed, err := w.compare(ctx, desired, current, exactly(saved.Report.Changes), true)
	if err != nil {
		return Plan{}, err
	}
	if stale := saved.outdatedBy(resumed.Observed); len(stale) > 0 {
		return Plan{}, staleError(stale)
	}
	if keepLock && len(resumed.Lock)+len(resumed.Uncaptured) > 0 {
		return Plan{}, mismatchError(frozen, []string{"the saved plan changes it"})
	}
	return resumed, nil
}

// outdatedBy names what the plan touches and is no longer as it was.
func (s Saved) outdatedBy(now Observed) []string {
	var stale []string
	if name := now.Applied.Stack; name != s.AppliedStack && name != s.Desired.Record.Stack {
		stale = append(stale, "the stack's name")
	}
	for i, basis := range now.bases(s.Report.Changes, s.Salt) {
		if basis != s.Bases[i] {
			stale = append(stale, s.Report.Changes[i].Address.String())
		}
	}
	return union(stale)
}

func staleError(changed []string) error {
	return remedy.With(fmt.Errorf("the saved plan is stale: %s changed after it was made", strings.Join(changed, ", ")),
		"Nothing was applied. Run \"mcpm plan\" again")
}

// bases digests, for each change, all that was there to be replaced.
func (o Observed) bases(changes []Change, salt string) []string {
	pins, captures := o.Lock.Set(), o.Lock.Captures()
	digests := make([]string, len(changes))
	for i, change := range changes {
		var basis string
		switch name := change.Address.Name(); change.Address.Kind() {
		case addr.KindModule:
			basis = encode(lookup(o.Applied.Modules, name)) + encode(o.Lock.Modules()[name].Pin)
		case addr.KindSecret:
			basis = encode(lookup(o.Applied.Secrets, name))
		case addr.KindConfine:
			basis = encode(lookup(o.Applied.Confines, name))
			for _, server := range Members(change.After) {
				from, _ := o.Applied.ConfineOf(server)
				basis += encode(from)
			}
		case addr.KindGuard:
			basis = encode(lookup(o.Applied.Guards, name))
			for _, server := range Members(change.After) {
				from, _ := o.Applied.GuardOf(server)
				basis += encode(from)
			}
		case addr.KindServer:
			_, block := o.Applied.ConfineOf(name)
			basis = encode(lookup(o.Applied.Servers, name)) + encode(pins[name].Pin) + encode(block)
			if guard, settings := o.Applied.GuardOf(name); guard != "" {
				basis += encode(settings)
			}
			if captured, locked := captures[name]; locked {
				basis += encode(captured.Capture)
			}
		default:
			path, key := change.File(), change.Address.EntryName()
			applied := o.Applied.Files[path].Entries[key]
			_, startable := o.Applied.Servers[applied.ServerName(key)]
			basis = encode(o.Files[path].Entry(key)) + encode(applied.Value) + encode(startable)
		}
		digests[i] = fmt.Sprintf("%x", sha256.Sum256([]byte(salt+basis)))
	}
	return digests
}
