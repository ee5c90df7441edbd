package oci

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mcpm/spec/printable"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"mcpm/providers/container"
	"mcpm/spec/remedy"
)

const (
	fileName      = "image.json"
	formatVersion = 1
)

// image is the lock's file. The manifest proves offline which builds belong to
// the digest; what each build says of itself is proved again at the registry.
type image struct {
	FormatVersion int     `json:"format_version"`
	Builds        []build `json:"builds"`
	// Manifest is the exact text that the digest is the hash of. As a string, it
	// is safe from git's conversion of line ends.
	Manifest string `json:"manifest"`
}

// build is the image for one platform, as a reviewer needs it.
type build struct {
	Platform   string   `json:"platform"`
	Digest     string   `json:"digest"`
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
	User       string   `json:"user,omitempty"`
	WorkingDir string   `json:"working_dir,omitempty"`
	// Env holds names only: a private image may have a secret built in, and the lock is committed.
	Env    []string `json:"env,omitempty"`
	Layers []string `json:"layers"`

	// These are known only of a build that was described, not of one read from a lock.
	labels       map[string]string
	config       container.Config
	configDigest string
	descriptors  []v1.Descriptor
}

func (i image) digest() string { return digestOf([]byte(i.Manifest)) }

// label returns the value that all builds agree on, or "".
func (i image) label(name string) string {
	value := i.Builds[0].labels[name]
	if slices.ContainsFunc(i.Builds, func(b build) bool { return b.labels[name] != value }) {
		return ""
	}
	return value
}

// bytes returns the file, with the characters that a reviewer could not see spelt out.
func (i image) bytes() []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	// Strings and lists of them always encode.
	_ = encoder.Encode(i)
	return printable.JSON(encoded.Bytes())
}

// isWrittenAs allows for git's conversion of line ends.
func (i image) isWrittenAs(data []byte) bool {
	return bytes.Equal(i.bytes(), bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
}

// parseImage reads what [image.bytes] wrote, and nothing else.
func parseImage(data []byte) (image, error) {
	var i image
	err := json.Unmarshal(data, &i)
	switch {
	case i.FormatVersion > formatVersion:
		return image{}, remedy.With(
			fmt.Errorf("%s has format %d, and this mcpm reads up to %d", fileName, i.FormatVersion, formatVersion),
			"Upgrade mcpm")
	case err != nil:
		return image{}, badLock(fileName, err)
	case i.FormatVersion != formatVersion || !i.isWrittenAs(data):
		return image{}, badLock(fileName, errors.New("it is not as mcpm writes it"))
	}
	listed, err := listBuilds([]byte(i.Manifest))
	if err != nil {
		return image{}, badLock(fileName, err)
	}
	if !slices.EqualFunc(i.Builds, listed, func(b build, d v1.Descriptor) bool { return b.Digest == d.Digest.String() }) {
		return image{}, badLock(fileName, errors.New("its builds are not those of its manifest"))
	}
	return i, nil
}
