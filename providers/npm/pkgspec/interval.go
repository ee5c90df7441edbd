package pkgspec

import (
	"slices"

	"github.com/Masterminds/semver/v3"
)

// lowestPrerelease sorts before every other prerelease, so "below 2.0.0-0" also excludes the prereleases of 2.0.0.
const lowestPrerelease = "0"

// interval is the set of versions between two bounds. The zero value is unbounded.
type interval struct {
	low, high bound
	// prereleases lists the prereleases that the range names. A prerelease between the bounds is in the interval only
	// if one of these has the same major, minor and patch numbers.
	prereleases []*semver.Version
}

type bound struct {
	version   *semver.Version
	inclusive bool
}

// constrain narrows the interval by one comparison, and reports whether npm knows the operator.
func (i *interval) constrain(operator string, operand partialVersion) bool {
	if !slices.Contains([]string{"", "=", "^", "~", "~>", "<", "<=", ">", ">="}, operator) {
		return false
	}
	// The operand is a wildcard. "<*" and ">*" match no version, and with any other operator it matches all.
	if len(operand.numbers) == 0 {
		if operator == "<" || operator == ">" {
			i.lowerHighBound(bound{version: operand.padded(lowestPrerelease)})
		}
		return true
	}
	if operand.prerelease != "" {
		i.prereleases = append(i.prereleases, operand.padded(operand.prerelease))
	}
	low, high := bounds(operator, operand)
	i.raiseLowBound(low)
	i.lowerHighBound(high)
	return true
}

// bounds returns the bounds of the versions that satisfy one comparison, such as ^1.2 or <2.
func bounds(operator string, operand partialVersion) (low, high bound) {
	last := len(operand.numbers) - 1
	before := func(p partialVersion) bound { return bound{version: p.padded(lowestPrerelease)} }
	// first and final are the ends of the versions that the operand matches. A full version matches only itself, and a
	// partial version matches every version that starts with it. below and above are the bounds just outside those ends.
	first := bound{operand.padded(operand.prerelease), true}
	final, below, above := first, bound{version: first.version}, bound{version: first.version}
	if len(operand.numbers) < 3 {
		final, below, above = before(operand.bumped(last)), before(operand), bound{operand.bumped(last).padded(""), true}
	}
	switch operator {
	case "^":
		// A caret allows changes to the right of the first number that is not zero.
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

func (i *interval) raiseLowBound(low bound) {
	if low.version != nil && (i.low.version == nil || !hasRoomBetween(low, bound{i.low.version, true})) {
		i.low = low
	}
}

func (i *interval) lowerHighBound(high bound) {
	if high.version != nil && (i.high.version == nil || !hasRoomBetween(bound{i.high.version, true}, high)) {
		i.high = high
	}
}

// hasRoomBetween reports whether any version can lie between low and high.
func hasRoomBetween(low, high bound) bool {
	if low.version == nil || high.version == nil {
		return true
	}
	order := low.version.Compare(high.version)
	return order < 0 || (order == 0 && low.inclusive && high.inclusive)
}

func (i interval) contains(version *semver.Version) bool {
	point := bound{version, true}
	if !hasRoomBetween(i.low, point) || !hasRoomBetween(point, i.high) {
		return false
	}
	return version.Prerelease() == "" || slices.ContainsFunc(i.prereleases, func(named *semver.Version) bool {
		return named.Major() == version.Major() && named.Minor() == version.Minor() && named.Patch() == version.Patch()
	})
}

func (i interval) overlaps(other interval) bool {
	i.raiseLowBound(other.low)
	i.lowerHighBound(other.high)
	return hasRoomBetween(i.low, i.high)
}
