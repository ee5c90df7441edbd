package trust

import (
	"cmp"
	"slices"
	"time"

	"mcpm/providers/advisories"
	"mcpm/spec/lock"
)

// FreshAge is the age below which a release is too new for problems to have been discovered.
const FreshAge = 24 * time.Hour

// Score is a server's trust score, from 0 to 100, with the terms that add up to it.
type Score struct {
	Total  int     `json:"total"`
	Points []Point `json:"points"`
}

// Point is one term of a score. Max is the term's maximum, and is zero for a deduction.
type Point struct {
	Name   string `json:"name"`
	Points int    `json:"points"`
	Max    int    `json:"of"`
	Why    string `json:"why"`
}

// Score adds up the points. Each term depends on one fact and never falls when that fact improves, so a release
// cannot lose points by ageing or by being signed. A fact that could not be checked earns nothing.
func (e Evidence) Score(now time.Time) Score {
	freshDependency := slices.ContainsFunc(e.Tree.Newest, func(r Release) bool {
		return r.MayBeYoungerThan(FreshAge, now)
	})
	points := []Point{
		award("pinned", 20, true, "the lock fixes every byte", ""),
		award("builder", 30, e.Verified(), "built by "+e.Pin.Provenance.Builder.String(), e.whyUnverified()),
		award("age", 20, !e.TopRelease().MayBeYoungerThan(FreshAge, now), "released at least 24 hours ago",
			"not known to be 24 hours old"),
		award("dependencies", 10, !freshDependency, "none is younger than 24 hours", "one is not known to be 24 hours old"),
		award("scripts", 10, len(e.Tree.Scripts) == 0, "no package has an install script",
			"a package has an install script"),
		e.advisoriesPoint(),
	}
	if e.Remote {
		points = []Point{award("pinned", 20, false, "", "what runs behind a URL cannot be pinned or examined")}
	}
	points = append(points, e.deductions()...)
	var total int
	for _, point := range points {
		total += point.Points
	}
	return Score{Total: max(total, 0), Points: points}
}

// award returns a term that has all its points if earned is true, and otherwise none.
func award(name string, points int, earned bool, why, whyNot string) Point {
	if earned {
		return Point{Name: name, Points: points, Max: points, Why: why}
	}
	return Point{Name: name, Max: points, Why: whyNot}
}

func (e Evidence) whyUnverified() string {
	switch state := e.Pin.Provenance.State; {
	case state == lock.Absent:
		return e.Pin.Provenance.Signer.String()
	case e.Proof.Value.Problem != "":
		return "invalid: " + e.Proof.Value.Problem
	case e.Proof.Value.Live.Signer == lock.UnknownAuthority, e.Pin.Provenance.Signer == lock.UnknownAuthority:
		return "unchecked: " + lock.UnknownAuthority.String()
	case state == lock.Verified:
		return "unchecked: " + e.Proof.Unchecked
	}
	return "unchecked: the registry gave no provenance"
}

func (e Evidence) advisoriesPoint() Point {
	point := Point{Name: "advisories", Max: 10}
	isSevere := func(a advisories.Advisory) bool {
		return a.Severity != advisories.Low && a.Severity != advisories.Moderate
	}
	switch known := e.Advisories.Value; {
	case slices.ContainsFunc(known, isSevere):
		point.Why = "a known vulnerability is severe, or not rated"
	case !e.Advisories.Checked():
		point.Why = "unchecked: " + cmp.Or(e.Advisories.Unchecked, "OSV does not cover this kind of source")
	case len(known) > 0:
		point.Points, point.Why = 5, "the known vulnerabilities are low or moderate"
	default:
		point.Points, point.Why = 10, "none is known"
	}
	return point
}

func (e Evidence) deductions() []Point {
	var points []Point
	deduct := func(name string, amount int, applies bool, why string) {
		if applies {
			points = append(points, Point{Name: name, Points: -amount, Why: why})
		}
	}
	deduct("withdrawn", 10, len(e.PackageStatus.Value.Withdrawn)+len(e.Entry.Value.Withdrawn) > 0,
		"a release is deprecated, yanked or deleted")
	deduct("arguments", 10, len(e.Offer.Hazards) > 0, "its registry entry asks for something dangerous")
	deduct("look-alike", 20, len(e.Tree.LookAlikes) > 0, "a name imitates a well-known one")
	deduct("injection", 20, e.Offer.Injection+e.PackageStatus.Value.Injection != "",
		"its description gives orders to a model")
	deduct("malware", 100,
		slices.ContainsFunc(e.Advisories.Value, func(a advisories.Advisory) bool { return a.Malware }),
		"a package is known malware")
	return points
}
