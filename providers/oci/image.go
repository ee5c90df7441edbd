package oci

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"mcpm/providers/container"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

const (
	imageFileName = "image.json"
	formatVersion = 1
)

// image is the content of image.json in the lock. The manifest proves offline which builds belong to the digest.
// The details of each build are checked against the registry later.
type image struct {
	FormatVersion int     `json:"format_version"`
	Builds        []build `json:"builds"`
	// Manifest is the exact text that the digest was computed from. Storing it as a JSON string protects it from
	// git's line ending conversion.
	Manifest string `json:"manifest"`
}

// build describes the image for one platform, with the details that a reviewer needs.
type build struct {
	Platform   string   `json:"platform"`
	Digest     string   `json:"digest"`
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
	User       string   `json:"user,omitempty"`
	WorkingDir string   `json:"working_dir,omitempty"`
	// Env holds only names, because a private image may contain a secret and the lock is committed.
	Env    []string `json:"env,omitempty"`
	Layers []string `json:"layers"`

	// These fields are set only for a build fetched from the registry, not for one read from a lock.
	labels       map[string]string
	config       container.Config
	configDigest string
	descriptors  []v1.Descriptor
}

func (i image) digest() string { return digestOf([]byte(i.Manifest)) }

// label returns a label's value if all builds have the same value, and otherwise "".
func (i image) label(name string) string {
	value := i.Builds[0].labels[name]
	if slices.ContainsFunc(i.Builds, func(b build) bool { return b.labels[name] != value }) {
		return ""
	}
	return value
}

// encode returns the content of image.json. Invisible characters are escaped so that a reviewer can see them.
func (i image) encode() []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	// Encoding strings and lists of strings cannot fail.
	_ = encoder.Encode(i)
	return printable.JSON(encoded.Bytes())
}

// encodesTo reports whether data is the image's encoding, apart from line endings that git may have converted.
func (i image) encodesTo(data []byte) bool {
	return bytes.Equal(i.encode(), bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}

// parseImage reads image.json. It accepts only the exact form that [image.encode] writes.
func parseImage(data []byte) (image, error) {
	var i image
	err := json.Unmarshal(data, &i)
	switch {
	case i.FormatVersion > formatVersion:
		return image{}, remedy.With(
			fmt.Errorf("%s has format %d, and this mcpm reads up to %d", imageFileName, i.FormatVersion, formatVersion),
			"Upgrade mcpm")
	case err != nil:
		return image{}, invalidLockError(imageFileName, err)
	case i.FormatVersion != formatVersion || !i.encodesTo(data):
		return image{}, invalidLockError(imageFileName, errors.New("it is not as mcpm writes it"))
	}
	listed, err := listBuilds([]byte(i.Manifest))
	if err != nil {
		return image{}, invalidLockError(imageFileName, err)
	}
	if !slices.EqualFunc(i.Builds, listed, func(b build, d v1.Descriptor) bool { return b.Digest == d.Digest.String() }) {
		return image{}, invalidLockError(imageFileName, errors.New("its builds are not those of its manifest"))
	}
	return i, nil
}
