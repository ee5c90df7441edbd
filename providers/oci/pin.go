package oci

import (
	"errors"
	"fmt"
	"strings"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

const shortDigestLength = 12

// pinned is an image by digest, with the tag that it was found by, if it was.
type pinned struct {
	repository, tag, digest string
}

func (p pinned) reference() string { return p.repository + "@" + p.digest }

// version changes with the digest, except under a tag that should not move:
// there, other bytes under the same version are what the user must hear of.
func (p pinned) version() string {
	short := strings.TrimPrefix(p.digest, digestPrefix)[:shortDigestLength]
	switch {
	case p.tag == "":
		return digestPrefix + short
	case p.isRelease():
		return p.tag
	}
	return p.tag + "@" + short
}

func (p pinned) isRelease() bool {
	_, isRelease := release(p.tag)
	return isRelease
}

// tagOf returns the tag in what [pinned.version] made, or "".
func tagOf(version string) string {
	if tag, _, _ := strings.Cut(version, "@"); isTag(tag) {
		return tag
	}
	return ""
}

// parsePin checks each field that can end up in a URL or on a command line.
func parsePin(pin lock.Pin) (pinned, error) {
	repository, isImage := strings.CutPrefix(pin.Source, sourcePrefix)
	p := pinned{repository: repository, tag: tagOf(pin.Version), digest: pin.Digest}
	switch {
	case !isImage || !isRepository(repository):
		return pinned{}, badLock(lock.FileName, fmt.Errorf("%q is not an image", pin.Source))
	case !isDigest(pin.Digest):
		return pinned{}, badLock(lock.FileName, fmt.Errorf("%q is not an image's digest", pin.Digest))
	case pin.Version != p.version():
		return pinned{}, badLock(lock.FileName,
			fmt.Errorf("the version %q does not go with the digest of %s", pin.Version, repository))
	}
	return p, nil
}

// parseLocked is parsePin, and checks that files describe that image.
func parseLocked(pin lock.Pin, files lock.Files) (pinned, error) {
	p, err := parsePin(pin)
	if err != nil {
		return pinned{}, err
	}
	data, ok := files[fileName]
	if !ok {
		return pinned{}, badLock(fileName, errors.New("the file is missing"))
	}
	if lock.FileDigest(data) != pin.Files[fileName] {
		return pinned{}, badLock(fileName, fmt.Errorf("its digest is not the one in %s", lock.FileName))
	}
	locked, err := parseImage(data)
	if err != nil {
		return pinned{}, err
	}
	if locked.digest() != p.digest {
		return pinned{}, badLock(fileName, fmt.Errorf("it describes another image than %s does", lock.FileName))
	}
	return p, nil
}

func badLock(file string, cause error) error {
	return remedy.With(fmt.Errorf("%s cannot be used: %w", file, cause),
		"Restore it from git, or run \"mcpm lock --upgrade\" to pin the server anew")
}
