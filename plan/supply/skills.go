package supply

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"mcpm/providers/git"
	"mcpm/providers/npm"
	"mcpm/providers/oci"
	"mcpm/providers/provenance"
	"mcpm/providers/skills"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// SkillChecks is like [Checks], for the kinds of source that a skill can have.
var SkillChecks = map[string]func(stack.Package) error{
	stack.GitKind: git.CheckPackage, "npm": npm.CheckPackage, "oci": oci.CheckPackage,
}

// skillSource is one kind of source for skills. It implements [source.EvidenceSource], so that a skill gets the same
// checks as a server's package.
type skillSource struct {
	fits func(stack.Package, lock.Pin) bool
	// choose returns a pin without contents.
	choose func(context.Context, source.Request) (lock.Pin, error)
	// read returns a skill's files, and their release date if the source reveals it only with the files, as git does.
	read func(context.Context, lock.Pin) (skills.Files, time.Time, error)
	// status asks whether the source still has the pin.
	status func(context.Context, lock.Pin) (source.PackageStatus, error)
	// bundles fetches the Sigstore bundles that sign a pin. It is nil if mcpm checks no signatures of the source.
	bundles func(context.Context, lock.Pin) ([][]byte, error)
	// packages is set if the skill is an ordinary package, which OSV covers.
	packages source.EvidenceSource
}

// undated adapts a function that reads only the files to the form of skillSource.read.
func undated(read func(context.Context, lock.Pin) (skills.Files, error)) func(
	context.Context, lock.Pin,
) (skills.Files, time.Time, error) {
	return func(ctx context.Context, pin lock.Pin) (skills.Files, time.Time, error) {
		files, err := read(ctx, pin)
		return files, time.Time{}, err
	}
}

func (s *Sources) skillSource(kind string) (skillSource, error) {
	switch packages, images := s.kinds["npm"].(*npm.Source), s.Images(); kind {
	case stack.GitKind:
		return skillSource{fits: git.Fits, choose: s.git.Choose, read: s.git.ReadSkill, status: s.git.PackageStatus}, nil
	case "npm":
		return skillSource{
			fits: packages.Fits, choose: packages.ChooseSkill, read: undated(packages.ReadSkill),
			status: packages.SkillStatus, packages: packages,
			bundles: func(ctx context.Context, pin lock.Pin) ([][]byte, error) {
				return packages.SigstoreBundles(ctx, pin, nil)
			},
		}, nil
	case "oci":
		return skillSource{
			fits: images.Fits, choose: images.ChooseSkill, read: undated(images.ReadSkill), status: images.ModuleStatus,
			bundles: images.ModuleSignatures,
		}, nil
	}
	return skillSource{}, fmt.Errorf("a skill cannot come from %q", kind)
}

// SkillFits reports whether a pin still satisfies a skill that comes from a package.
func (s *Sources) SkillFits(want stack.Skill, pin lock.Pin) bool {
	from, err := s.skillSource(want.Package.Source.Kind)
	return err == nil && pin.Path == want.Path && from.fits(*want.Package, pin)
}

// ResolveSkill pins the newest release that fits a skill. It prefers one from before the cutoff, unless that is zero.
func (s *Sources) ResolveSkill(ctx context.Context, want stack.Skill, cutoff time.Time) (lock.Pinned, error) {
	from, err := s.skillSource(want.Package.Source.Kind)
	if err != nil {
		return lock.Pinned{}, err
	}
	if s.offline {
		return lock.Pinned{}, fmt.Errorf("%s has to be resolved: %w", want.Package.Source, source.ErrOffline)
	}
	pin, err := from.choose(ctx, source.Request{Want: *want.Package, Before: cutoff})
	if err != nil {
		return lock.Pinned{}, err
	}
	pin.Path = want.Path
	return s.FetchSkill(ctx, pin)
}

// FetchSkill returns a pin with the files and the provenance that its source has for it.
func (s *Sources) FetchSkill(ctx context.Context, pin lock.Pin) (lock.Pinned, error) {
	from, err := s.skillSource(sourceOf(pin).Kind)
	if err != nil {
		return lock.Pinned{}, err
	}
	files, date, err := from.read(ctx, pin)
	if err == nil {
		_, err = files.Check()
	}
	if err != nil {
		return lock.Pinned{}, err
	}
	if !date.IsZero() {
		pin.Released = date
	}
	return s.AddProvenance(ctx, files.Pin(pin), provenance.Preference{Builders: []lock.Builder{pin.Provenance.Builder}})
}

func (k skillSource) Ecosystem() string {
	if k.packages == nil {
		return ""
	}
	return k.packages.Ecosystem()
}

func (k skillSource) Private(ctx context.Context, packages []source.Package) ([]source.Package, error) {
	if k.packages == nil {
		return packages, nil
	}
	return k.packages.Private(ctx, packages)
}

// PackageStatuses also compares the lock's files with the source's. An apply copies them from the lock, which anyone
// can edit, so only this check shows that they are what the pin's commit or digest stands for.
func (k skillSource) PackageStatuses(
	ctx context.Context, pin lock.Pin, locked lock.Files,
) ([]source.PackageStatus, error) {
	status, err := k.status(ctx, pin)
	if err != nil || status.Gone || status.Mismatch != nil {
		return []source.PackageStatus{status}, err
	}
	published, date, err := k.read(ctx, pin)
	switch _, invalid := errors.AsType[*skills.SelectionError](err); {
	case errors.Is(err, git.ErrNoCommit):
		status.Gone = true
		return []source.PackageStatus{status}, nil
	case errors.As(err, &status.Mismatch):
		return []source.PackageStatus{status}, nil
	case err != nil && !invalid:
		return nil, err
	}
	if !date.IsZero() {
		status.Released = date
	}
	// An invalid lock yields no files, and so counts as a mismatch.
	files, _ := skills.Locked(lock.Pinned{Pin: pin, Files: locked})
	if err != nil || !maps.EqualFunc(files, published, func(a, b skills.File) bool {
		return a.Executable == b.Executable && bytes.Equal(a.Data, b.Data)
	}) {
		status.Mismatch = &source.DigestError{
			Package: "skill in " + packageLabel(status.Name, pin.Version), Locked: pin.Contents.Digest(),
			Got: published.Contents().Digest(),
		}
	}
	return []source.PackageStatus{status}, nil
}

func (k skillSource) Subjects(pin lock.Pin, files lock.Files) ([]source.Subject, error) {
	if k.packages != nil {
		return k.packages.Subjects(pin, files)
	}
	digest, err := hex.DecodeString(strings.TrimPrefix(pin.Digest, "sha256:"))
	return []source.Subject{{Algorithm: "sha256", Digest: digest, IsImage: true}}, err
}

func (k skillSource) SigstoreBundles(ctx context.Context, pin lock.Pin, _ lock.Files) ([][]byte, error) {
	if k.bundles == nil {
		return nil, nil
	}
	return k.bundles(ctx, pin)
}

// evidenceSource returns the source to ask about a pin.
func (s *Sources) evidenceSource(pin lock.Pin) (source.EvidenceSource, error) {
	if pin.IsSkill() {
		return s.skillSource(sourceOf(pin).Kind)
	}
	return s.Kind(pin)
}
