package pkgspec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const maxRangeLength = 1024

// Range is an npm version range: the union of its intervals.
type Range []interval

// Allows reports whether version is in the range that text describes. An empty text allows every version.
func Allows(text, version string) bool {
	parsed, ok := ParseVersion(version)
	if !ok || text == "" {
		return ok
	}
	allowed, ok := ParseRange(text)
	return ok && allowed.Contains(parsed)
}

// Contains reports whether version is in the range.
func (r Range) Contains(version *semver.Version) bool {
	return slices.ContainsFunc(r, func(i interval) bool { return i.contains(version) })
}

// Overlaps reports whether some version could be in both ranges.
func (r Range) Overlaps(other Range) bool {
	return slices.ContainsFunc(r, func(a interval) bool { return slices.ContainsFunc(other, a.overlaps) })
}

// ParseRange parses a range such as "^1.2 || >=3", and reports whether it is valid.
func ParseRange(text string) (Range, bool) {
	if len(text) > maxRangeLength || !HasOnly(text, " -+.*^~<>=|") || looksLikeTarball(text) {
		return nil, false
	}
	var parsed Range
	for alternative := range strings.SplitSeq(text, "||") {
		next, ok := parseInterval(strings.Fields(alternative))
		if !ok {
			return nil, false
		}
		parsed = append(parsed, next)
	}
	return parsed, true
}

// parseInterval parses the words between two "||", such as ">=1.2 <2" or "1.2 - 1.4".
func parseInterval(words []string) (interval, bool) {
	if len(words) == 3 && words[1] == "-" {
		words = []string{">=", words[0], "<=", words[2]}
	}
	var parsed interval
	for i := 0; i < len(words); i++ {
		operand := strings.TrimLeft(words[i], "^~<>=")
		operator := strings.TrimSuffix(words[i], operand)
		if operand == "" && i+1 < len(words) {
			i++
			operand = words[i]
		}
		version, ok := parsePartial(operand)
		if !ok || !parsed.constrain(operator, version) {
			return interval{}, false
		}
	}
	return parsed, len(words) > 0
}

// partialVersion is a version that may lack its last numbers, such as 1.2 or 1.x.
type partialVersion struct {
	numbers    []uint64
	prerelease string
}

// parsePartial parses a version whose last numbers may be missing or wildcards. No number may follow a wildcard.
func parsePartial(text string) (partialVersion, bool) {
	text = strings.TrimPrefix(text, "v")
	if full, ok := ParseVersion(text); ok {
		return partialVersion{[]uint64{full.Major(), full.Minor(), full.Patch()}, full.Prerelease()}, true
	}
	// npm accepts only numbers that JavaScript can represent exactly.
	const safeIntegerBits = 53
	var parsed partialVersion
	fields := strings.Split(text, ".")
	for i, field := range fields {
		if field == "x" || field == "X" || field == "*" {
			continue
		}
		number, err := strconv.ParseUint(field, 10, safeIntegerBits)
		if err != nil || strconv.FormatUint(number, 10) != field || i != len(parsed.numbers) {
			return partialVersion{}, false
		}
		parsed.numbers = append(parsed.numbers, number)
	}
	return parsed, len(fields) <= 3
}

// padded returns the version with zeros in place of the missing numbers.
func (p partialVersion) padded(prerelease string) *semver.Version {
	var numbers [3]uint64
	copy(numbers[:], p.numbers)
	return semver.New(numbers[0], numbers[1], numbers[2], prerelease, "")
}

// bumped returns the version with the number at index increased by one, and the later numbers removed.
func (p partialVersion) bumped(index int) partialVersion {
	return partialVersion{numbers: append(slices.Clone(p.numbers[:index]), p.numbers[index]+1)}
}
