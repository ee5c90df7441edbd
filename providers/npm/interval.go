package npm

import (
	"slices"

	"github.com/Masterminds/semver/v3"
)

// lowestPrerelease sorts before every other, so "below 2.0.0-0" leaves out
// the prereleases of 2.0.0 too.
const lowestPrerelease = "0"

// interval is the versions between two bounds. The zero value has no bounds.
type interval struct {
	low, high bound
	// prereleases holds those that the range spells out. No other release's
	// prereleases are in the interval, whatever its bounds.
	prereleases []*semver.Version
}

type bound struct {
	version   *semver.Version
	inclusive bool
}

// narrow applies one comparison, and reports whether npm has such an operator.
func (i *interval) narrow(operator string, operand partial) bool {
	if !slices.Contains([]string{"", "=", "^", "~", "~>", "<", "<=", ">", ">="}, operator) {
		return false
	}
	if len(operand.numbers) == 0 {
		if operator == "<" || operator == ">" {
			i.lowerTo(bound{version: operand.padded(lowestPrerelease)})
		}
		return true
	}
	if operand.prerelease != "" {
		i.prereleases = append(i.prereleases, operand.padded(operand.prerelease))
	}
	low, high := bounds(operator, operand)
	i.raiseTo(low)
	i.lowerTo(high)
	return true
}

func bounds(operator string, operand partial) (low, high bound) {
	last := len(operand.numbers) - 1
	before := func(p partial) bound { return bound{version: p.padded(lowestPrerelease)} }
	// A whole version stands for itself, a partial one for all that start so.
	first := bound{operand.padded(operand.prerelease), true}
	final, below, above := first, bound{version: first.version}, bound{version: first.version}
	if last < 2 {
		final, below, above = before(operand.bumped(last)), before(operand), bound{operand.bumped(last).padded(""), true}
	}
	switch operator {
	case "^":
		significant := slices.IndexFunc(operand.numbers, func(n uint64) bool { return n != 0 })
		if significant < 0 {
			significant = last
		}
		return first, before(operand.bumped(significant))
	case "~", "~>":
		return first, before(operand.bumped(min(last, 1)))
	case "<":
		return bound{}, below
	case "<=":
		return bound{}, final
	case ">":
		return above, bound{}
	case ">=":
		return first, bound{}
	}
	return first, final
}

func (i *interval) raiseTo(low bound) {
	if low.version != nil && (i.low.version == nil || !ordered(low, bound{i.low.version, true})) {
		i.low = low
	}
}

func (i *interval) lowerTo(high bound) {
	if high.version != nil && (i.high.version == nil || !ordered(bound{i.high.version, true}, high)) {
		i.high = high
	}
}

// ordered reports whether there is room for a version between low and high.
func ordered(low, high bound) bool {
	if low.version == nil || high.version == nil {
		return true
	}
	order := low.version.Compare(high.version)
	return order < 0 || (order == 0 && low.inclusive && high.inclusive)
}

func (i interval) contains(version *semver.Version) bool {
	point := bound{version, true}
	if !ordered(i.low, point) || !ordered(point, i.high) {
		return false
	}
	return version.Prerelease() == "" || slices.ContainsFunc(i.prereleases, func(named *semver.Version) bool {
		return named.Major() == version.Major() && named.Minor() == version.Minor() && named.Patch() == version.Patch()
	})
}

func (i interval) overlaps(other interval) bool {
	i.raiseTo(other.low)
	i.lowerTo(other.high)
	return ordered(i.low, i.high)
}
