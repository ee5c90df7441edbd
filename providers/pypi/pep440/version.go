// Package pep440 reads and compares the versions of Python packages, and the specifiers that choose among them.
package pep440

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcpm/spec/lazy"
)

// Version is a PEP 440 version number. Different spellings can be the same version, such as 1.0 and 1.0.0, so use
// [Version.Equal] to compare.
type Version struct {
	epoch   int64
	release []int64
	// stage is "a", "b" or "rc" in a pre-release, and pre its number.
	stage string
	// pre, post and dev equal the constant absent if the version has no such part.
	pre, post, dev int64
	// local holds the segments after a plus sign, as in 1.0+cpu.
	local []string
}

const absent = -1

// versionSyntax allows no number with more than 18 digits, so each number fits an int64. Its groups are: 1 the epoch, 2
// the release numbers, 3 and 4 a pre-release's stage and number, 5 the number of a post-release written as "-N", 6 and
// 7 the word and number of any other post-release, 8 and 9 those of a development release, and 10 the local part.
var versionSyntax = lazy.Regexp(`^v?(?:(\d{1,18})!)?(\d{1,18}(?:\.\d{1,18})*)` +
	`(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d{0,18}))?` +
	`(?:-(\d{1,18})|[-_.]?(post|rev|r)[-_.]?(\d{0,18}))?` +
	`(?:[-_.]?(dev)[-_.]?(\d{0,18}))?` +
	`(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

// Parse reads a version in any spelling that PEP 440 allows, without spaces around it.
func Parse(text string) (Version, bool) {
	parts := versionSyntax().FindStringSubmatch(strings.Map(lowerASCII, text))
	if parts == nil {
		return Version{}, false
	}
	v := Version{epoch: number(parts[1]), pre: absent, post: absent, dev: absent}
	for segment := range strings.SplitSeq(parts[2], ".") {
		v.release = append(v.release, number(segment))
	}
	if parts[3] != "" {
		v.stage, v.pre = stageOf(parts[3]), number(parts[4])
	}
	if parts[5]+parts[6] != "" {
		v.post = number(parts[5] + parts[7])
	}
	if parts[8] != "" {
		v.dev = number(parts[9])
	}
	v.local = strings.FieldsFunc(parts[10], func(r rune) bool { return strings.ContainsRune("-_.", r) })
	return v, true
}

// Release returns the final release with the given numbers, such as 3.10.
func Release(numbers ...int64) Version {
	return Version{release: numbers, pre: absent, post: absent, dev: absent}
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}

// number parses digits that versionSyntax has matched. An empty string is zero.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func stageOf(spelling string) string {
	if spelling[0] == 'a' || spelling[0] == 'b' {
		return spelling[:1]
	}
	return "rc"
}

// String returns the normal spelling.
func (v Version) String() string {
	var text []byte
	if v.epoch != 0 {
		text = append(strconv.AppendInt(text, v.epoch, 10), '!')
	}
	part := func(prefix string, n int64) {
		if n != absent {
			text = strconv.AppendInt(append(text, prefix...), n, 10)
		}
	}
	separator := ""
	for _, n := range v.release {
		part(separator, n)
		separator = "."
	}
	part(v.stage, v.pre)
	part(".post", v.post)
	part(".dev", v.dev)
	if len(v.local) > 0 {
		return string(text) + "+" + strings.Join(v.local, ".")
	}
	return string(text)
}

// IsPrerelease reports whether v is an alpha, a beta, a candidate or a development release.
func (v Version) IsPrerelease() bool { return v.pre != absent || v.dev != absent }

// Equal reports whether the two are the same version.
func (v Version) Equal(other Version) bool { return v.Compare(other) == 0 }

// Compare orders versions from the oldest to the newest.
func (v Version) Compare(other Version) int {
	return cmp.Or(v.comparePublic(other), slices.CompareFunc(v.local, other.local, compareLocal))
}

// comparePublic compares versions without the local part after a plus sign.
func (v Version) comparePublic(other Version) int {
	return cmp.Or(
		v.compareRelease(other, max(len(v.release), len(other.release))),
		cmp.Compare(v.stageRank(), other.stageRank()),
		cmp.Compare(v.pre, other.pre),
		cmp.Compare(v.post, other.post),
		cmp.Compare(uint64(v.dev), uint64(other.dev)), // As an unsigned number, absent sorts last.
	)
}

// compareRelease compares the epochs, and then as many release numbers as length says.
func (v Version) compareRelease(other Version, length int) int {
	order := cmp.Compare(v.epoch, other.epoch)
	for i := 0; order == 0 && i < length; i++ {
		order = cmp.Compare(v.segment(i), other.segment(i))
	}
	return order
}

// segment returns the release number at index i, or zero if the version is shorter.
func (v Version) segment(i int) int64 {
	if i < len(v.release) {
		return v.release[i]
	}
	return 0
}

// stageRank puts 1.0.dev1 before 1.0a1, and 1.0 after 1.0rc1.
func (v Version) stageRank() int {
	if v.pre == absent && v.post == absent && v.dev != absent {
		return -1
	}
	return slices.Index([]string{"a", "b", "rc", ""}, v.stage)
}

// compareLocal compares two segments of a local version. Numbers sort by value, and after words.
func compareLocal(a, b string) int {
	x, errA := strconv.ParseUint(a, 10, 64)
	y, errB := strconv.ParseUint(b, 10, 64)
	switch {
	case errA == nil && errB == nil:
		return cmp.Compare(x, y)
	case errA == nil:
		return 1
	case errB == nil:
		return -1
	}
	return cmp.Compare(a, b)
}
