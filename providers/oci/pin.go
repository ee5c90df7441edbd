package oci

import (
	"errors"
	"fmt"
	"strings"

	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

const shortDigestLength = 12

// pinnedImage is an image's repository and digest, and the tag that resolved to the digest, if any.
type pinnedImage struct {
	repository, tag, digest string
}

func (p pinnedImage) reference() string { return p.repository + "@" + p.digest }

// version returns the version to write in the lock. It includes the start of the digest, except for a release tag
// such as 1.2.3. A release must never change, so a new digest under the same version is reported to the user.
func (p pinnedImage) version() string {
	short := strings.TrimPrefix(p.digest, digestPrefix)[:shortDigestLength]
	switch {
	case p.tag == "":
		return digestPrefix + short
	case p.isRelease():
		return p.tag
	}
	return p.tag + "@" + short
}

func (p pinnedImage) isRelease() bool {
	_, isRelease := parseRelease(p.tag)
	return isRelease
}

// tagOf returns the tag in a result of [pinnedImage.version], or "" if there is none.
func tagOf(version string) string {
	if tag, _, _ := strings.Cut(version, "@"); isTag(tag) {
		return tag
	}
	return ""
}

// parsePin validates every field of a pin that can end up in a URL or on a command line.
func parsePin(pin lock.Pin) (pinnedImage, error) {
	repository, isImage := strings.CutPrefix(pin.Source, sourcePrefix)
	pinned := pinnedImage{repository: repository, tag: tagOf(pin.Version), digest: pin.Digest}
	switch {
	case !isImage || !isRepository(repository):
		return pinnedImage{}, invalidLockError(lock.FileName, fmt.Errorf("%q is not an image", pin.Source))
	case !isDigest(pin.Digest):
		return pinnedImage{}, invalidLockError(lock.FileName, fmt.Errorf("%q is not an image's digest", pin.Digest))
	case pin.Version != pinned.version():
		return pinnedImage{}, invalidLockError(lock.FileName,
			fmt.Errorf("the version %q does not go with the digest of %s", pin.Version, repository))
	}
	return pinned, nil
}

// parseLocked is like parsePin, and also checks that files describe the pinned image.
func parseLocked(pin lock.Pin, files lock.Files) (pinnedImage, error) {
	pinned, err := parsePin(pin)
	if err != nil {
		return pinnedImage{}, err
	}
	data, ok := files[imageFileName]
	if !ok {
		return pinnedImage{}, invalidLockError(imageFileName, errors.New("the file is missing"))
	}
	if lock.FileDigest(data) != pin.Files[imageFileName] {
		return pinnedImage{}, invalidLockError(imageFileName, fmt.Errorf("its digest is not the one in %s", lock.FileName))
	}
	locked, err := parseImage(data)
	if err != nil {
		return pinnedImage{}, err
	}
	if locked.digest() != pinned.digest {
		return pinnedImage{}, invalidLockError(imageFileName,
			fmt.Errorf("it describes another image than %s does", lock.FileName))
	}
	return pinned, nil
}

func invalidLockError(file string, cause error) error {
	return remedy.With(fmt.Errorf("%s cannot be used: %w", file, cause),
		"Restore it from git, or run \"mcpm lock --upgrade\" to pin the server anew")
}
