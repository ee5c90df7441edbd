package plan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/provenance"
	"mcpm/providers/source"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// moduleResolver takes modules from the checkout and its lock. It fetches none unless told to.
func (w *Workspace) moduleResolver(repair bool) pinning.ModuleResolver {
	return pinning.ModuleResolver{
		Supply: w.Supply, Track: w.Track, Repair: repair,
		Current: sync.OnceValues(func() (pinning.Current, error) { return pinning.Read(w.Repo, w.Root(), repair) }),
		ReadFolder: func(dir string) ([]byte, error) {
			file, err := w.Repo.Read(filepath.Join(w.Root(), filepath.FromSlash(dir), stack.ModuleFileName))
			if file.Exists && file.Data == nil {
				return []byte{}, err
			}
			return file.Data, err
		},
	}
}

func signedModules(declared []stack.Module, pins pinning.Set) map[string]policy.Signed {
	signed := map[string]policy.Signed{}
	for _, module := range declared {
		if pinned := pins[module.Name]; module.Package != nil {
			signed[module.Name] = policy.Signed{
				Digest: pinned.Pin.Digest, Signatures: pinned.Files[provenance.SignaturesFileName],
			}
		}
	}
	return signed
}

// recordedModules is what the record keeps of a stack's modules.
func (c Config) recordedModules() map[string]state.Module {
	recorded := map[string]state.Module{}
	for name, pinned := range c.pinnedModules {
		module := state.Module{Pin: pinned.Pin}
		at := slices.IndexFunc(c.Bounds, func(bound stack.InheritedPolicy) bool {
			return bound.From == addr.Module(name).String()
		})
		if at >= 0 {
			module.Policy = c.Bounds[at].Policy
		}
		recorded[name] = module
	}
	return recorded
}

// moduleMismatches lists the ways in which the lock's modules would have to change.
func moduleMismatches(want, locked pinning.Set) (problems []string) {
	for _, name := range keysOf(want, locked) {
		if pinned, wanted := want[name]; !wanted {
			problems = append(problems, "the pin of "+addr.Module(name).String()+" is no longer used")
		} else if !pinned.Pin.Equal(locked[name].Pin) {
			problems = append(problems, addr.Module(name).String()+" has no pin that fits")
		}
	}
	return problems
}

// confirmModules asks the registries about the modules that are not among known, since a lock can be edited by hand.
func (w *Workspace) confirmModules(
	ctx context.Context, config Config, known pinning.Set,
) (findings []finding.Finding, err error) {
	for _, module := range config.Modules {
		pin, address := config.pinnedModules[module.Name].Pin, addr.Module(module.Name)
		if module.Package == nil || pin.Equal(known[module.Name].Pin) {
			continue
		}
		found := finding.Finding{Rule: finding.DigestMismatch, Severity: finding.Error, Address: address,
			Remedy: fmt.Sprintf(
				`Find out who edited %s, or ask the publisher. Then pin another version with "mcpm lock --upgrade %s".`,
				lock.FileName, address)}
		switch listing, err := w.Supply.Images().ModuleListing(ctx, pin); {
		case errors.Is(err, source.ErrUnavailable):
			found.Rule, found.Severity, found.Remedy = finding.RegistryUnchecked, finding.Warning, "Try again when its "+
				"registry can be reached."
			found.Message = fmt.Sprintf("%s is unchecked, as its registry could not be asked", address)
		case err != nil:
			return nil, err
		case listing.Mismatch != nil:
			found.Message = fmt.Sprintf("%s is locked to other bytes than are published: %v", address, listing.Mismatch)
		case listing.Gone:
			found.Message = fmt.Sprintf("%s is locked to a digest that its registry does not have", address)
		default:
			continue
		}
		findings = append(findings, found)
	}
	return findings, nil
}
