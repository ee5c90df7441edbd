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

// localVersion is the version of every module that comes from a folder in the repository.
const localVersion = "local"

// ErrModuleUnlocked is wrapped by the error for a module that has to be fetched while fetching is not allowed.
var ErrModuleUnlocked = errors.New("has no pin that fits")

// ModuleResolver pins the modules of a stack.
type ModuleResolver struct {
	// Current returns the existing lock, which is read only if a module needs it.
	Current func() (Current, error)
	// ReadFolder returns the module file in a folder of the repository, or nil if there is none.
	ReadFolder func(dir string) ([]byte, error)
	Sources    *supply.Sources
	Track      Tracker
	// Fetch allows requests to a registry. Repair allows replacing damaged files.
	Fetch, Repair bool
	// Upgrade reports whether to resolve a module again although its pin fits.
	Upgrade func(addr.Address) bool
}

// Resolve returns a module's pin and its text.
func (r ModuleResolver) Resolve(ctx context.Context, module stack.Module) (lock.Pinned, diag.File, error) {
	if module.Package == nil {
		return r.resolveLocal(module)
	}
	pinned, err := r.resolvePublished(ctx, module)
	return pinned, diag.File{
		Name: lock.FilePath(lock.ModuleDir(module.Name), stack.ModuleFileName), Data: pinned.Files[stack.ModuleFileName],
	}, err
}

func (r ModuleResolver) resolveLocal(module stack.Module) (lock.Pinned, diag.File, error) {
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

// resolvePublished keeps the fitting pin of a module from a registry, or else fetches a new one. It refuses new bytes
// under a version that is already locked.
func (r ModuleResolver) resolvePublished(ctx context.Context, module stack.Module) (lock.Pinned, error) {
	current, err := r.Current()
	if err != nil {
		return lock.Pinned{}, err
	}
	want, address, locked := *module.Package, addr.Module(module.Name), current.modules[module.Name]
	fitting := slices.DeleteFunc(slices.Clone(locked), func(existing candidate) bool {
		return !r.Sources.Fits(want, existing.Pin)
	})
	switch {
	case len(fitting) > 0 && (r.Upgrade == nil || !r.Upgrade(addr.Module(module.Name))):
		// If both sides of a merge conflict fit, the later release is taken to be a deliberate upgrade.
		return r.keep(ctx, module, slices.MaxFunc(fitting, byVersion))
	case !r.Fetch:
		return lock.Pinned{}, remedy.With(fmt.Errorf("%s %w in %s", address, ErrModuleUnlocked, lock.FileName),
			"Run \"mcpm lock\" and commit the result")
	}
	pinned, err := r.fetch(ctx, module.Name, want)
	for _, old := range locked {
		fetched := pinned.Pin
		if old.Pin.Source == fetched.Source && old.Pin.Version == fetched.Version && old.Pin.Digest != fetched.Digest {
			return lock.Pinned{}, finding.Refusal(finding.DigestMismatch, address,
				fmt.Sprintf("%s would get other bytes under the version %s: it was %s, and is %s", address, fetched.Version,
					old.Pin.Digest, fetched.Digest),
				"A published version must never change. Ask its publisher, and pin another version.")
		}
	}
	return pinned, err
}

func byVersion(a, b candidate) int {
	first, errFirst := semver.NewVersion(a.Pin.Version)
	second, errSecond := semver.NewVersion(b.Pin.Version)
	if errFirst != nil || errSecond != nil {
		return 0
	}
	return first.Compare(second)
}

// keep returns a fitting pin with its files. A repair fetches damaged files again, by the pin's digest.
func (r ModuleResolver) keep(ctx context.Context, module stack.Module, existing candidate) (lock.Pinned, error) {
	damage := existing.damage
	for _, files := range existing.fileVersions {
		complete := (lock.Pinned{Pin: existing.Pin, Files: files})
		if maps.Equal(files.Digests(), existing.Pin.Files) && (r.Repair || existing.damage == "") {
			_, err := oci.ModuleText(complete)
			if err == nil {
				return complete, nil
			}
			damage = lock.FilePath(lock.ModuleDir(module.Name), err.Error())
		}
	}
	if !r.Repair || !r.Fetch {
		return lock.Pinned{}, damagedError(addr.Module(module.Name), damage)
	}
	pinned, err := r.fetch(ctx, module.Name, stack.Package{Source: module.Package.Source, Version: existing.Pin.Digest})
	pinned.Pin.Version, pinned.Pin.Tag = existing.Pin.Version, existing.Pin.Tag
	return pinned, err
}

func (r ModuleResolver) fetch(ctx context.Context, name string, want stack.Package) (lock.Pinned, error) {
	_, done := r.Track("resolving " + want.Source.String())
	defer done()
	pinned, err := r.Sources.ResolveModule(ctx, want)
	if err != nil {
		return lock.Pinned{}, fmt.Errorf("cannot lock %s: %w", addr.Module(name), err)
	}
	return pinned, nil
}

// Modules returns the module pins in the lock. In a merge conflict it returns our side.
func (c Current) Modules() Set { return ourSide(c.modules) }
