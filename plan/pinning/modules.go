package pinning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"mcpm/plan/supply"
	"mcpm/providers/oci"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// localVersion is the version of every module that is a folder.
const localVersion = "local"

// ErrModuleUnlocked is wrapped by the error about a module that would have to be fetched, where none may be.
var ErrModuleUnlocked = errors.New("has no pin that fits")

// ModuleResolver pins the modules of a stack.
type ModuleResolver struct {
	Current func() (Current, error)
	// ReadFolder returns the module's file in a folder of the repository; nil if there is none.
	ReadFolder func(dir string) ([]byte, error)
	Supply     *supply.Sources
	Track      Tracker
	// Fetch allows asking a registry, and Repair replacing damaged files.
	Fetch, Repair bool
	// Upgrade names the modules whose pins are to move although they fit.
	Upgrade func(addr.Address) bool
}

// Resolve returns a module's pin and its text.
func (r ModuleResolver) Resolve(ctx context.Context, module stack.Module) (lock.Pinned, diag.File, error) {
	if module.Package == nil {
		return r.local(module)
	}
	pinned, err := r.published(ctx, module)
	return pinned, diag.File{
		Name: lock.FilePath(lock.ModuleDir(module.Name), stack.ModuleFileName), Data: pinned.Files[stack.ModuleFileName],
	}, err
}

func (r ModuleResolver) local(module stack.Module) (lock.Pinned, diag.File, error) {
	file := diag.File{Name: path.Join(module.Dir, stack.ModuleFileName)}
	var err error
	file.Data, err = r.ReadFolder(module.Dir)
	if err == nil && file.Data == nil {
		err = remedy.With(fmt.Errorf("there is no file %s", file.Name),
			"Correct the source of %s, which starts at the stack's folder", addr.Module(module.Name))
	}
	return lock.Pinned{
		Pin: lock.Pin{Source: module.Dir, Version: localVersion, Digest: lock.FileDigest(file.Data)},
	}, file, err
}

func (r ModuleResolver) published(ctx context.Context, module stack.Module) (lock.Pinned, error) {
	current, err := r.Current()
	if err != nil {
		return lock.Pinned{}, err
	}
	want, address, had := *module.Package, addr.Module(module.Name), current.modules[module.Name]
	fitting := slices.DeleteFunc(slices.Clone(had), func(have candidate) bool { return !r.Supply.Fits(want, have.Pin) })
	switch {
	case len(fitting) > 0 && (r.Upgrade == nil || !r.Upgrade(addr.Module(module.Name))):
		// Where both sides of a merge fit, the later release is someone's deliberate upgrade.
		return r.keep(ctx, module, slices.MaxFunc(fitting, byRelease))
	case !r.Fetch:
		return lock.Pinned{}, remedy.With(fmt.Errorf("%s %w in %s", address, ErrModuleUnlocked, lock.FileName),
			"Run \"mcpm lock\" and commit the result")
	}
	pinned, err := r.fetch(ctx, module.Name, want)
	for _, old := range had {
		now := pinned.Pin
		if old.Pin.Source == now.Source && old.Pin.Version == now.Version && old.Pin.Digest != now.Digest {
			return lock.Pinned{}, finding.Refusal(finding.DigestMismatch, address,
				fmt.Sprintf("%s would get other bytes under the version %s: it was %s, and is %s", address, now.Version,
					old.Pin.Digest, now.Digest),
				"A published version must never change. Ask its publisher, and pin another version.")
		}
	}
	return pinned, err
}

func byRelease(a, b candidate) int {
	first, errFirst := semver.NewVersion(a.Pin.Version)
	second, errSecond := semver.NewVersion(b.Pin.Version)
	if errFirst != nil || errSecond != nil {
		return 0
	}
	return first.Compare(second)
}

// keep returns a pin with its files, which a repair fetches again by its digest.
func (r ModuleResolver) keep(ctx context.Context, module stack.Module, have candidate) (lock.Pinned, error) {
	damage := have.damage
	for _, files := range have.earlier {
		whole := (lock.Pinned{Pin: have.Pin, Files: files})
		if maps.Equal(files.Digests(), have.Pin.Files) && (r.Repair || have.damage == "") {
			_, err := oci.ModuleText(whole)
			if err == nil {
				return whole, nil
			}
			damage = lock.FilePath(lock.ModuleDir(module.Name), err.Error())
		}
	}
	if !r.Repair || !r.Fetch {
		return lock.Pinned{}, damaged(addr.Module(module.Name), damage)
	}
	pinned, err := r.fetch(ctx, module.Name, stack.Package{Source: module.Package.Source, Version: have.Pin.Digest})
	pinned.Pin.Version, pinned.Pin.Tag = have.Pin.Version, have.Pin.Tag
	return pinned, err
}

func (r ModuleResolver) fetch(ctx context.Context, name string, want stack.Package) (lock.Pinned, error) {
	_, done := r.Track("resolving " + want.Source.String())
	defer done()
	pinned, err := r.Supply.ResolveModule(ctx, want)
	if err != nil {
		return lock.Pinned{}, fmt.Errorf("cannot lock %s: %w", addr.Module(name), err)
	}
	return pinned, nil
}

// Modules returns the modules' pins as they stand; of a merge, our side.
func (c Current) Modules() Set { return ourSide(c.modules) }
