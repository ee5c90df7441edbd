package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"mcpm/spec/printable"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

const versionsShown = 5

// Choose returns the best version of the requested server, never a deleted one. An exact match wins. Otherwise Choose
// prefers, in this order: a release to a prerelease, a version published before the given time (unless that is
// zero), an active version to a deprecated version, and the newest.
func (c *Client) Choose(ctx context.Context, requested stack.Package, before time.Time) (Entry, error) {
	versions, err := c.versions(ctx, requested.Source.Name)
	if err != nil {
		return Entry{}, err
	}
	fitting := filter(versions, func(e Entry) bool { return e.Version == requested.Version })
	if len(fitting) == 0 || requested.Version == latest {
		fitting = filter(versions, func(e Entry) bool { return allows(requested.Version, e.Version) })
	}
	usable := filter(fitting, notDeleted)
	switch {
	case len(usable) > 0:
		return slices.MaxFunc(usable, compareByPreference(before)), nil
	case len(fitting) > 0:
		return Entry{}, deletedError(slices.MaxFunc(fitting, compareVersions), versions)
	}
	return Entry{}, remedy.With(
		fmt.Errorf("%s has no version that fits %q: %w", requested.Source, requested.Version, ErrNotFound),
		"%s", suggestVersions(versions))
}

func filter(entries []Entry, keep func(Entry) bool) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !keep(e) })
}

func notDeleted(e Entry) bool { return e.Status != Deleted }

// compareByPreference returns a comparison in which the version that [Client.Choose] prefers is the greater.
func compareByPreference(before time.Time) func(a, b Entry) int {
	oldEnough := func(e Entry) bool { return !e.Published.IsZero() && e.Published.Before(before) }
	isRelease := func(e Entry) bool {
		version, err := semver.NewVersion(e.Version)
		return err == nil && version.Prerelease() == ""
	}
	return func(a, b Entry) int {
		return cmp.Or(
			compareTrueLast(isRelease(a), isRelease(b)),
			compareTrueLast(oldEnough(a), oldEnough(b)),
			compareTrueLast(a.Status == Active, b.Status == Active),
			compareVersions(a, b),
		)
	}
}

// compareVersions ranks semantic versions above all others, and orders the others by date.
func compareVersions(a, b Entry) int {
	first, firstErr := semver.NewVersion(a.Version)
	second, secondErr := semver.NewVersion(b.Version)
	order := compareTrueLast(firstErr == nil, secondErr == nil)
	if firstErr == nil && secondErr == nil {
		order = first.Compare(second)
	}
	return cmp.Or(order, a.Published.Compare(b.Published), cmp.Compare(a.Version, b.Version))
}

func compareTrueLast(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

func deletedError(deleted Entry, versions []Entry) error {
	reason := ""
	if deleted.StatusMessage != "" {
		reason = fmt.Sprintf(" (%.200s)", printable.Line(deleted.StatusMessage))
	}
	return remedy.With(fmt.Errorf("%s was deleted from the MCP registry%s", label(deleted.Name, deleted.Version), reason),
		"%s", suggestVersions(versions))
}

// suggestVersions returns advice that names the newest versions that have not been deleted.
func suggestVersions(versions []Entry) string {
	usable := filter(versions, notDeleted)
	if len(usable) == 0 {
		return "No version of it is left; remove the server from the stack"
	}
	slices.SortFunc(usable, func(a, b Entry) int { return compareVersions(b, a) })
	var newest []string
	for _, entry := range usable[:min(len(usable), versionsShown)] {
		newest = append(newest, entry.Version)
	}
	return "Choose another version; the newest are " + strings.Join(newest, ", ")
}

// label names a version in a message.
func label(name, version string) string { return "mcp:" + name + " " + version }
