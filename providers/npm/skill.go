package npm

import (
	"context"

	"mcpm/providers/fetch"
	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/skills"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// ChooseSkill pins a skill's package. The package's dependencies are neither pinned nor installed.
func (s *Source) ChooseSkill(ctx context.Context, request source.Request) (lock.Pin, error) {
	requested := request.Want
	published, err := s.packument(ctx, requested.Source.Name)
	if err != nil {
		return lock.Pin{}, err
	}
	version, err := chooseVersion(published.preferOlderThan(request.Before), request, nil)
	if err != nil {
		return lock.Pin{}, err
	}
	chosen, err := s.packageWithDigest(ctx, requested.Source.Name, version)
	pin := lock.Pin{
		Source: requested.Source.String(), Version: version, Digest: chosen.Digest, Released: published.released(version),
	}
	if pkgspec.IsTag(requested.Version) {
		pin.Tag = requested.Version
	}
	return pin, err
}

// ReadSkill returns the files in the folder pin.Path of the pinned package.
func (s *Source) ReadSkill(ctx context.Context, pin lock.Pin) (skills.Files, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return nil, err
	}
	tarball, err := s.openTarball(ctx, source.Package{Name: name, Version: pin.Version, Digest: pin.Digest})
	if err != nil {
		return nil, err
	}
	defer tarball.Close()
	return skills.ReadArchive(tarball, skills.Wrapped, pin.Path)
}

// SkillStatus asks the registry about a skill's package.
func (s *Source) SkillStatus(ctx context.Context, pin lock.Pin) (source.PackageStatus, error) {
	name, err := pinnedName(pin)
	if err != nil {
		return source.PackageStatus{}, err
	}
	const isServer = false
	status, err := s.status(ctx, source.Package{Name: name, Version: pin.Version, Digest: pin.Digest}, isServer)
	return status, fetch.Unavailable(err)
}
