package pypi

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/pypi/pkgname"
	"mcpm/providers/pypi/simple"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// Ecosystem returns OSV's name for Python packages.
func (s *Source) Ecosystem() string { return "PyPI" }

// PackageStatuses asks the index about each release in the tree. It considers only the locked wheels, so a wheel that
// was added later changes nothing.
func (s *Source) PackageStatuses(ctx context.Context, pin lock.Pin, files lock.Files) ([]source.PackageStatus, error) {
	locked, root, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	statuses := make([]source.PackageStatus, len(locked.Members))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, m := range locked.Members {
		group.Go(func() (err error) {
			statuses[i], err = s.status(groupCtx, m, m.Name == root.Name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// The search for unneeded packages is skipped if a release was removed or changed, because that release's
	// dependencies cannot be read.
	if slices.ContainsFunc(statuses, func(p source.PackageStatus) bool { return p.Gone || p.Mismatch != nil }) {
		return statuses, nil
	}
	serverPackage, _ := pkgname.ParseSource(pin.Source)
	unneeded, err := s.findUnneeded(ctx, serverPackage, locked)
	for i, status := range statuses {
		if unneeded[status.Name] {
			statuses[i].Differs = "nothing in the tree that needs it"
		}
	}
	return statuses, err
}

// status returns what the index says about one release now. isServer is true for the server's own package, whose status
// also gets its description and its name in the MCP registry.
func (s *Source) status(ctx context.Context, member pkglock.Member, isServer bool) (source.PackageStatus, error) {
	status := source.PackageStatus{Name: member.Name, Version: member.Version.String()}
	page, err := s.project(ctx, member.Name)
	if errors.Is(err, errNoProject) {
		page, err = &project{}, nil
	}
	if err != nil {
		return status, err
	}
	listed := page.release(member.Version)
	status.Gone, status.Mismatch = listed == nil, listed.mismatch(member)
	status.Withdrawn, status.Notice = withdrawal(page.status)
	lockedWheels := listed.keepOnly(member.Wheels)
	if len(lockedWheels) == 0 {
		return status, nil
	}
	status.Released = lockedWheels.released()
	if reason, yanked := lockedWheels.yanked(); yanked {
		status.Withdrawn, status.Notice = "yanked", reason
	}
	if isServer && status.Mismatch == nil {
		member.Wheels = lockedWheels.wheels()
		err = s.describe(ctx, member, &status)
	}
	return status, err
}

// withdrawal converts a PEP 792 project status to the fields of a [source.PackageStatus]. A quarantined project has no
// releases, so each locked release is reported as gone, and needs only the notice.
func withdrawal(status simple.Status) (withdrawn, notice string) {
	switch {
	case status.Status == "archived", status.Status == "deprecated":
		return "deprecated", status.Sentence()
	case status.IsQuarantined():
		return "", status.Sentence()
	}
	return "", ""
}

// describe adds the server name and description from the locked wheel of the server's own package.
func (s *Source) describe(ctx context.Context, m pkglock.Member, status *source.PackageStatus) error {
	meta, _, err := s.inspect(ctx, m.Name, m.RepresentativeWheel())
	if mismatch, ok := errors.AsType[*source.DigestError](err); ok {
		status.Mismatch = mismatch
		return nil
	}
	status.ServerName, status.Description = meta.ServerName(), meta.Summary()
	return err
}

// Subjects lists the locked wheels of the server's own package by file name.
func (s *Source) Subjects(pin lock.Pin, files lock.Files) ([]source.Subject, error) {
	_, root, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	subjects := make([]source.Subject, len(root.Wheels))
	for i, w := range root.Wheels {
		digest, err := hex.DecodeString(w.SHA256)
		if err != nil {
			return nil, err
		}
		subjects[i] = source.Subject{Names: []string{w.Filename}, Algorithm: "sha256", Digest: digest}
	}
	return subjects, nil
}
