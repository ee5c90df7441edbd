package npm

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/Masterminds/semver/v3"
)

// The limits that npm sets.
const (
	maxNameLength    = 214
	maxVersionLength = 256
)

const (
	aliasPrefix  = "npm:"
	sha512Prefix = "sha512-"
	sha1Prefix   = "sha1-"
)

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// spelledWith reports whether s has only ASCII letters, digits and the given marks.
func spelledWith(s, marks string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(marks, r) })
}

// isName reports whether name is a package's, and so safe in a path and a URL.
func isName(name string) bool {
	if len(name) > maxNameLength {
		return false
	}
	if scoped, ok := strings.CutPrefix(name, "@"); ok {
		scope, rest, _ := strings.Cut(scoped, "/")
		return isNamePart(scope) && isNamePart(rest)
	}
	return isNamePart(name) && name[0] != '_'
}

func isNamePart(part string) bool {
	return part != "" && part[0] != '.' && spelledWith(part, "-._~") && !strings.EqualFold(part, modulesDir)
}

// isTopName is [isName] for a name that may stand on npx's command line.
func isTopName(name string) bool {
	return isName(name) && name[0] != '-' && !namesTarball(name)
}

// namesTarball reports whether npm would take spec for a local file.
func namesTarball(spec string) bool {
	spec = strings.ToLower(strings.TrimSpace(spec))
	return strings.HasSuffix(spec, ".tgz") || strings.HasSuffix(spec, ".tar") ||
		(strings.HasSuffix(spec, "gz") && strings.Contains(spec, ".tar"))
}

func parseVersion(text string) (*semver.Version, bool) {
	if len(text) > maxVersionLength || !spelledWith(text, "-+.") || namesTarball(text) {
		return nil, false
	}
	version, err := semver.StrictNewVersion(text)
	return version, err == nil
}

func isVersion(text string) bool {
	_, ok := parseVersion(text)
	return ok
}

// plainVersion drops what a registry drops from the version in a package.json.
func plainVersion(text string) string {
	text, _, _ = strings.Cut(strings.TrimLeft(strings.TrimSpace(text), "=v"), "+")
	return text
}

func isTag(text string) bool {
	if text == "" || len(text) > maxNameLength || !unicode.IsLetter(rune(text[0])) || !spelledWith(text, "-._") ||
		namesTarball(text) {
		return false
	}
	_, isRange := parseRange(text)
	return !isRange
}

// cutSpec splits "name@spec", where the name may have a scope.
func cutSpec(text string) (name, spec string, found bool) {
	if at := strings.LastIndexByte(text, '@'); at > 0 {
		return text[:at], text[at+1:], true
	}
	return text, "", false
}

// fromRegistry reports whether npm would ask the registry for a dependency.
// It goes by spelling, since published ranges are looser than [parseRange]:
// every git, URL, file and link form needs a mark that is not allowed here.
func fromRegistry(name, spec string) bool {
	if target, isAlias := strings.CutPrefix(spec, aliasPrefix); isAlias {
		target, spec, _ = cutSpec(target)
		if !isTopName(target) {
			return false
		}
	}
	return isName(name) && spelledWith(spec, " -+._*^~<>=|") && !strings.HasPrefix(strings.TrimSpace(spec), ".") &&
		!namesTarball(spec)
}

// parseSHA512 returns the hash in a digest such as "sha512-…".
func parseSHA512(digest string) ([]byte, bool) {
	hash, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(digest, sha512Prefix))
	return hash, err == nil && len(hash) == sha512.Size && formatDigest(sha512Prefix, hash) == digest
}

func formatDigest(prefix string, hash []byte) string {
	return prefix + base64.StdEncoding.EncodeToString(hash)
}

// isBin reports whether a program's name is one harmless word, and its file is
// inside its package.
func isBin(name, file string) bool {
	return name != "" && len(name) <= maxNameLength && name[0] != '-' && name[0] != '.' && spelledWith(name, "-+._@") &&
		file != "." && len(file) <= maxPathLength && fs.ValidPath(file) &&
		!strings.ContainsAny(file, `\:`) && !strings.ContainsFunc(file, unicode.IsControl)
}

func checkBins(bins map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(bins)) {
		if !isBin(name, bins[name]) {
			return fmt.Errorf("the program %q at %q is not a plain name for a file inside its package", name, bins[name])
		}
	}
	return nil
}
