package supply

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"mcpm/plan/trust"
	"mcpm/providers/disk"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// releasesFile is the file in a server's lock folder that records when each locked package was released.
const releasesFile = "releases.json"

// maxNewest is one more than the number of releases that a finding lists, so that the finding can say "and others".
const maxNewest = 6

// releases is the content of releasesFile.
type releases struct {
	disk.Versioned
	// ServerName is the MCP registry name that the server's own package declares.
	ServerName string `json:"server_name,omitempty"`
	// Released maps "NAME VERSION" to the release time. It omits packages whose release time is unknown.
	Released map[string]time.Time `json:"released"`
}

var releasesFormat = disk.Format[releases]{
	Name: "list of releases", Version: 1, Remedy: `Restore it from git, or run "mcpm lock --upgrade"`,
}

func packageLabel(name, version string) string { return name + " " + version }

// update overrides the locked data with a registry's statuses, so that editing the lock can neither make a release
// look older nor claim a server name. If the two release times differ, the later one is used.
func (r *releases) update(statuses []source.PackageStatus) {
	if r.Released == nil {
		r.Released = map[string]time.Time{}
	}
	isGone := func(status source.PackageStatus) bool { return status.Gone }
	if len(statuses) > 0 && !slices.ContainsFunc(statuses, isGone) {
		r.ServerName = ""
	}
	for _, status := range statuses {
		switch key := packageLabel(status.Name, status.Version); {
		case status.Released.IsZero() && !status.Gone:
			delete(r.Released, key)
		case status.Released.After(r.Released[key]):
			r.Released[key] = status.Released.UTC().Truncate(time.Second)
		}
		r.ServerName = cmp.Or(status.ServerName, r.ServerName)
	}
}

func encodeReleases(statuses []source.PackageStatus) ([]byte, error) {
	file := releases{Versioned: releasesFormat.Current()}
	file.update(statuses)
	data, err := json.MarshalIndent(file, "", "  ")
	return append(data, '\n'), err
}

// summarizeTree describes a dependency tree from its lock, and from the registry's current statuses if there are
// any.
func summarizeTree(pinned lock.Pinned, packages []source.Package, statuses []source.PackageStatus) (trust.Tree, error) {
	content, locked := pinned.Files[releasesFile]
	recorded, err := releasesFormat.Decode(disk.Snapshot{
		Path: releasesFile, Content: disk.Content{Exists: locked, Data: content},
	})
	if err != nil {
		return trust.Tree{}, err
	}
	recorded.update(statuses)

	tree := trust.Tree{Packages: len(packages), ServerName: recorded.ServerName}
	top := sourceOf(pinned.Pin)
	tree.Top.Package = packageLabel(top.Name, pinned.Pin.Version)
	for _, pkg := range packages {
		label := packageLabel(pkg.Name, pkg.Version)
		release := trust.Release{Package: label, At: recorded.Released[label]}
		switch {
		case isTop(pkg, pinned.Pin):
			tree.Top = release
		case pkg.Digest != "": // A bundled package has no digest, and is as old as the package that contains it.
			tree.Newest = append(tree.Newest, release)
		}
		if pkg.InstallScript {
			tree.Scripts = append(tree.Scripts, release.Package)
		}
		if imitated := trust.ImitatedName(top.Kind, pkg.Name); imitated != "" {
			tree.LookAlikes = append(tree.LookAlikes, trust.LookAlike{Name: pkg.Name, Resembles: imitated})
		}
	}
	tree.LookAlikes = slices.Compact(tree.LookAlikes)
	slices.SortStableFunc(tree.Newest, newestFirst)
	tree.Newest = tree.Newest[:min(len(tree.Newest), maxNewest)]
	return tree, nil
}

// isTop reports whether a package is the server's own, at the top of its tree.
func isTop(pkg source.Package, pin lock.Pin) bool { return pkg.Digest == pin.Digest }

// newestFirst orders releases by time. An unknown time comes first, since that release may be the newest.
func newestFirst(a, b trust.Release) int {
	if a.At.IsZero() || b.At.IsZero() {
		return a.At.Compare(b.At)
	}
	return b.At.Compare(a.At)
}
