package diag

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// maxName bounds the names that are compared, since comparing is quadratic.
const maxName = 128

// Suggest returns the known name that name is most likely a slip for, or "" if
// none is close. Case does not count, and the earlier of two equals wins.
func Suggest(name string, known []string) string {
	if name == "" || len(name) > maxName {
		return ""
	}
	name = strings.ToLower(name)
	best, bestDistance := "", maxName
	for _, candidate := range known {
		if len(candidate) > maxName {
			continue
		}
		if distance, near := distance(name, strings.ToLower(candidate)); near && distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// distance counts the edits from name to candidate. They are near if a third
// of the letters at most differ, if two neighbours are swapped, or if one name
// starts the other, as "claude" does "claude-code".
func distance(name, candidate string) (edits int, near bool) {
	if swapped(name, candidate) {
		return 1, true
	}
	edits = levenshtein.Distance(name, candidate, nil)
	shorter := min(len(name), len(candidate))
	sharesStart := shorter >= 3 && name[:shorter] == candidate[:shorter]
	return edits, sharesStart || edits <= max(len(name), len(candidate))/3
}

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

// DidYouMean returns a question that offers the closest known name, or
// otherwise if none is close.
func DidYouMean(name string, known []string, otherwise string) string {
	if suggestion := Suggest(name, known); suggestion != "" {
		return fmt.Sprintf("Did you mean %q?", suggestion)
	}
	return otherwise
}

// OneOf returns the advice for a name that is not among the known ones: the closest of them, or else the whole list.
func OneOf(name string, known []string) string {
	return DidYouMean(name, known, "Use one of: "+strings.Join(known, ", ")+".")
}
