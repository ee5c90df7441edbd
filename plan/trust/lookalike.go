package trust

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// wellKnown has one KIND:NAME on each line. A name that ends in / is a scope.
//
//go:embed wellknown.txt
var wellKnown string

// minTypoLength is the shortest name for which a single typo is suspicious. Short names that differ by one letter
// are usually unrelated.
const minTypoLength = 9

// knownName is a well-known name and its [skeleton].
type knownName struct{ name, skeleton string }

var knownNames = sync.OnceValue(func() map[string][]knownName {
	byKind := map[string][]knownName{}
	for line := range strings.Lines(wellKnown) {
		if kind, name, ok := strings.Cut(strings.TrimSpace(line), ":"); ok && !strings.HasPrefix(kind, "#") {
			byKind[kind] = append(byKind[kind], knownName{name, skeleton(name)})
		}
	}
	return byKind
})

// ImitatedName returns the well-known name that a package's name could be mistaken for, or "".
func ImitatedName(kind, name string) string {
	known := knownNames()[kind]
	scope, _, _ := strings.Cut(name, "/")
	// A package in a well-known scope is genuine, because only the owner can publish there.
	if slices.ContainsFunc(known, func(k knownName) bool { return k.name == name || k.name == scope+"/" }) {
		return ""
	}
	nameSkeleton, scopeSkeleton := skeleton(name), skeleton(scope)
	for _, k := range known {
		compared := nameSkeleton
		if strings.HasSuffix(k.name, "/") {
			if scope == name {
				continue
			}
			compared = scopeSkeleton
		}
		if compared == k.skeleton || len(k.skeleton) >= minTypoLength && oneTypoApart(compared, k.skeleton) {
			return k.name
		}
	}
	return ""
}

// confusables removes punctuation, and replaces letters with those that they look like.
var confusables = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("@", "", "/", "", "-", "", "_", "", ".", "", "0", "o", "1", "l", "i", "l", "rn", "m",
		"vv", "w")
})

// skeleton normalizes a name, so that names are equal if they differ only in punctuation or in look-alike letters.
func skeleton(name string) string { return confusables().Replace(strings.ToLower(name)) }

// oneTypoApart reports whether two names differ by one added, dropped or changed letter, or by two swapped letters.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
