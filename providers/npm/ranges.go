package npm

import (
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const maxRangeLength = 1024

// versionRange is a range as npm reads it: the union of its intervals. The
// semver library's own constraints admit more prereleases than npm does, and
// cannot say whether two ranges overlap.
type versionRange []interval

// allows reports whether version is in the range text. An empty text allows all.
func allows(text, version string) bool {
	parsed, ok := parseVersion(version)
	if !ok || text == "" {
		return ok
	}
	wanted, ok := parseRange(text)
	return ok && wanted.contains(parsed)
}

func (r versionRange) contains(version *semver.Version) bool {
	return slices.ContainsFunc(r, func(i interval) bool { return i.contains(version) })
}

func (r versionRange) overlaps(other versionRange) bool {
	return slices.ContainsFunc(r, func(a interval) bool { return slices.ContainsFunc(other, a.overlaps) })
}

func parseRange(text string) (versionRange, bool) {
	if len(text) > maxRangeLength || !spelledWith(text, " -+.*^~<>=|") || namesTarball(text) {
		return nil, false
	}
	var parsed versionRange
	for alternative := range strings.SplitSeq(text, "||") {
		one, ok := parseInterval(strings.Fields(alternative))
		if !ok {
			return nil, false
		}
		parsed = append(parsed, one)
	}
	return parsed, true
}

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
		if !ok || !parsed.narrow(operator, version) {
			return interval{}, false
		}
	}
	return parsed, len(words) > 0
}

// partial is a version that may stop short, such as 1.2 or 1.x.
type partial struct {
	numbers    []uint64
	prerelease string
}

func parsePartial(text string) (partial, bool) {
	text = strings.TrimPrefix(text, "v")
	if full, ok := parseVersion(text); ok {
		return partial{[]uint64{full.Major(), full.Minor(), full.Patch()}, full.Prerelease()}, true
	}
	const safeIntegerBits = 53
	var parsed partial
	fields := strings.Split(text, ".")
	for i, field := range fields {
		if field == "x" || field == "X" || field == "*" {
			continue
		}
		number, err := strconv.ParseUint(field, 10, safeIntegerBits)
		if err != nil || strconv.FormatUint(number, 10) != field || i != len(parsed.numbers) {
			return partial{}, false
		}
		parsed.numbers = append(parsed.numbers, number)
	}
	return parsed, len(fields) <= 3
}

// padded returns the version with zeros for the numbers that it lacks.
func (p partial) padded(prerelease string) *semver.Version {
	var numbers [3]uint64
	copy(numbers[:], p.numbers)
	return semver.New(numbers[0], numbers[1], numbers[2], prerelease, "")
}

// bumped returns the version with one more at index and nothing after it.
func (p partial) bumped(index int) partial {
	return partial{numbers: append(slices.Clone(p.numbers[:index]), p.numbers[index]+1)}
}
