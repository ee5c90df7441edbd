package oci

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const (
	digits    = "0123456789"
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

	defaultTag   = "latest"
	digestPrefix = "sha256:"

	maxRepositoryLength = 255
	maxTagLength        = 128
)

// isRepository reports whether text has the form HOST/PATH. The host is required, because engines differ in their
// default registry.
func isRepository(text string) bool {
	authority, path, _ := strings.Cut(text, "/")
	host, port, hasPort := strings.Cut(authority, ":")
	return len(text) <= maxRepositoryLength &&
		(hasPort && consistsOf(port, digits) || !hasPort && (host == "localhost" || strings.Contains(host, "."))) &&
		allAreValidParts(strings.Split(host, "."), "-") && allAreValidParts(strings.Split(path, "/"), "._-")
}

// allAreValidParts reports whether each part consists of lowercase letters and digits, with punctuation only inside.
func allAreValidParts(parts []string, punctuation string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool {
		return !consistsOf(part, lowercase+digits+punctuation) || strings.Trim(part, punctuation) != part
	})
}

func isTag(text string) bool {
	return len(text) <= maxTagLength && consistsOf(text, lowercase+uppercase+digits+"_.-") && text[0] != '.' &&
		text[0] != '-'
}

func isDigest(text string) bool {
	hex, found := strings.CutPrefix(text, digestPrefix)
	return found && len(hex) == 2*sha256.Size && consistsOf(hex, digits+"abcdef")
}

func digestOf(content []byte) string {
	return fmt.Sprintf("%s%x", digestPrefix, sha256.Sum256(content))
}

// parseRelease returns the version of a release tag such as 1.2.3 or v1.2.3. mcpm expects that a release tag never
// moves, whereas any other tag may.
func parseRelease(tag string) (*semver.Version, bool) {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
	return version, err == nil
}

// isRange reports whether text is a version range. Texts such as 1.2 and 1.x count as tags, not ranges.
func isRange(text string) bool {
	_, err := semver.NewConstraint(text)
	return err == nil && !isTag(text)
}

func inRange(versions, tag string) bool {
	constraint, err := semver.NewConstraint(versions)
	version, isRelease := parseRelease(tag)
	return err == nil && isRelease && constraint.Check(version)
}

func consistsOf(text, alphabet string) bool { return text != "" && strings.Trim(text, alphabet) == "" }
