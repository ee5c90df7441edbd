package diag

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// maxNameLength limits the length of the names that are compared, because comparing takes quadratic time.
const maxNameLength = 128

// Suggest returns the known name that name is most likely a typo for, or "" if none is close. It ignores case. If
// two are equally close, the earlier wins.
func Suggest(name string, known []string) string {
	if name == "" || len(name) > maxNameLength {
		return ""
	}
	name = strings.ToLower(name)
	best, bestDistance := "", maxNameLength
	for _, candidate := range known {
		if len(candidate) > maxNameLength {
			continue
		}
		if distance, near := distance(name, strings.ToLower(candidate)); near && distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// distance counts the edits from name to candidate. The two are near if at most a third of the letters differ, if
// two adjacent letters are swapped, or if one is a prefix of the other, as "claude" is of "claude-code".
func distance(name, candidate string) (edits int, near bool) {
	if swapped(name, candidate) {
		return 1, true
	}
	edits = levenshtein.Distance(name, candidate, nil)
	shorter := min(len(name), len(candidate))
	sharesStart := shorter >= 3 && name[:shorter] == candidate[:shorter]
	return edits, sharesStart || edits <= max(len(name), len(candidate))/3
}

// swapped reports whether a and b differ only in the order of two adjacent letters.
func swapped(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// DidYouMean returns a question that suggests the closest known name. If none is close, it returns fallback.
func DidYouMean(name string, known []string, fallback string) string {
	if suggestion := Suggest(name, known); suggestion != "" {
		return fmt.Sprintf("Did you mean %q?", suggestion)
	}
	return fallback
}

// OneOf returns the advice for a name that is not among the known ones: the closest of them, or else the whole list.
func OneOf(name string, known []string) string {
	return DidYouMean(name, known, "Use one of: "+strings.Join(known, ", ")+".")
}
