package npm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Resolve chooses a version and locks its tree for all platforms. A version
// that an earlier tree holds with other bytes is a [*source.DigestError].
func (s *Source) Resolve(ctx context.Context, request source.Request) (lock.Pin, lock.Files, error) {
	want, name := request.Want, request.Want.Source.Name
	if err := CheckPackage(want); err != nil {
		return lock.Pin{}, nil, err
	}
	if s.offline {
		return lock.Pin{}, nil, fmt.Errorf("%s has to be resolved: %w", name, source.ErrOffline)
	}
	earlier := readEarlier(request.Earlier)
	agreed := common(earlier)
	pin, err := s.pinTop(ctx, request, agreed)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	resolved, err := s.resolveTree(ctx, name, pin, agreed, request.Before)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	if err := checkSameBytes(resolved, earlier); err != nil {
		return lock.Pin{}, nil, err
	}
	data, err := encodeLockfile(resolved)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	files := lock.Files{lockFileName: data}
	pin.Digest, pin.Files = resolved[childKey(rootKey, name)].Integrity, files.Digests()
	return pin, files, nil
}

// pinTop returns the pin without its digests.
func (s *Source) pinTop(ctx context.Context, request source.Request, agreed tree) (lock.Pin, error) {
	want, name := request.Want, request.Want.Source.Name
	p, err := s.packument(ctx, name)
	if err != nil {
		return lock.Pin{}, err
	}
	version, err := chooseVersion(p.favouring(request.Before), request, agreed[childKey(rootKey, name)])
	if err != nil {
		return lock.Pin{}, err
	}
	pin := lock.Pin{
		Source: want.Source.String(), Version: version, Released: p.released(version),
		Bins: p.Versions[version].bins(name),
	}
	if len(pin.Bins) == 0 {
		return lock.Pin{}, noBinError(name + "@" + version)
	}
	if isTag(want.Version) {
		pin.Tag = want.Version
	}
	if len(want.Overrides) > 0 {
		pin.Overrides = maps.Clone(want.Overrides)
	}
	return pin, nil
}

func chooseVersion(p *packument, request source.Request, earlier *entry) (string, error) {
	want := request.Want
	switch {
	case request.Version != "" && p.Versions[request.Version] == nil:
		return "", p.noMatch(want.Source.Name, request.Version)
	case request.Version != "":
		return request.Version, nil
	case earlier != nil && allows(want.Version, earlier.Version) && p.Versions[earlier.Version] != nil:
		return earlier.Version, nil
	}
	if version, ok := p.pick(want.Version); ok {
		return version, nil
	}
	return "", p.noMatch(want.Source.Name, want.Version)
}

func (s *Source) resolveTree(
	ctx context.Context, name string, pin lock.Pin, agreed tree, before time.Time,
) (tree, error) {
	rules, err := parseOverrides(pin.Overrides)
	if err != nil {
		return nil, err
	}
	g, err := s.startGateway(ctx, rules, before)
	if err != nil {
		return nil, err
	}
	defer g.close()

	root := needs{Dependencies: map[string]string{name: pin.Version}}
	seed, err := g.seed(ctx, root, agreed)
	if err != nil {
		return nil, err
	}
	layout, err := g.layOut(ctx, root, seed)
	if err != nil {
		return nil, err
	}
	return g.canonical(ctx, root, layout)
}

// checkSameBytes keeps a version that was published again from entering the
// lock unnoticed, in a change that is about something else.
func checkSameBytes(resolved tree, earlier []tree) error {
	locked := map[string][]string{}
	for _, t := range earlier {
		for _, key := range t.keys() {
			if p := t.pkg(key); p.Digest != "" {
				locked[label(p)] = append(locked[label(p)], p.Digest)
			}
		}
	}
	for _, key := range resolved.keys() {
		p := resolved.pkg(key)
		if digests := locked[label(p)]; p.Digest != "" && len(digests) > 0 && !slices.Contains(digests, p.Digest) {
			return &source.DigestError{Package: label(p), Locked: digests[0], Got: p.Digest}
		}
	}
	return nil
}
