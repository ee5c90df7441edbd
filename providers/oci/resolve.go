package oci

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

const maxTagPages = 100

// Resolve pins the digest that a tag points to now. A registry does not say when an image was published, so Resolve
// ignores request.Before and locks no release time.
func (s *Source) Resolve(ctx context.Context, request source.Request) (lock.Pin, lock.Files, error) {
	if err := CheckPackage(request.Want); err != nil {
		return lock.Pin{}, nil, err
	}
	registry, err := s.open(ctx, request.Want.Source.Name)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	chosen, err := registry.chooseTagOrDigest(ctx, request)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	topManifest, err := registry.fetchManifest(ctx, chosen)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	chosen.digest = digestOf(topManifest)
	if request.Version != "" && request.Version != chosen.version() {
		return lock.Pin{}, nil, remedy.With(
			fmt.Errorf("%s is no longer at %q, but at %s", registry.name, request.Version, chosen.version()),
			"Run \"mcpm lock --upgrade\" to pin the new version")
	}
	described, err := registry.describe(ctx, topManifest, s.cache)
	if err != nil {
		return lock.Pin{}, nil, err
	}
	files := lock.Files{imageFileName: described.encode()}
	pin := lock.Pin{
		Source: request.Want.Source.String(), Version: chosen.version(), Digest: chosen.digest, Files: files.Digests(),
	}
	if !chosen.isRelease() {
		pin.Tag = chosen.tag
	}
	return pin, files, nil
}

// chooseTagOrDigest returns the tag to look up, or the digest if that is already known.
func (s *session) chooseTagOrDigest(ctx context.Context, request source.Request) (chosen pinnedImage, err error) {
	wanted := cmp.Or(request.Want.Version, defaultTag)
	chosen = pinnedImage{repository: s.name, tag: tagOf(request.Version)}
	switch {
	case isDigest(wanted):
		chosen.digest = wanted
	case chosen.tag != "":
		chosen.digest = earlierDigest(chosen, request)
	case isTag(wanted):
		chosen.tag = wanted
	default:
		chosen.tag, err = s.newestTag(ctx, wanted)
	}
	return chosen, err
}

// earlierDigest looks in the earlier locks for the full digest of a version such as latest@0123456789ab, whose tag
// may have moved since. It returns "" if it finds none.
func earlierDigest(chosen pinnedImage, request source.Request) string {
	for _, files := range request.Earlier {
		earlier, err := parseImage(files[imageFileName])
		chosen.digest = earlier.digest()
		if err == nil && !chosen.isRelease() && chosen.version() == request.Version {
			return chosen.digest
		}
	}
	return ""
}

func (s *session) fetchManifest(ctx context.Context, chosen pinnedImage) ([]byte, error) {
	if chosen.digest != "" {
		return s.fetchByDigest(ctx, manifestsRoute, chosen.digest, noCache)
	}
	return s.fetchUnverified(ctx, manifestsRoute, chosen.tag)
}

func (s *session) newestTag(ctx context.Context, versions string) (string, error) {
	tags, err := s.tags(ctx)
	if err != nil {
		return "", s.unavailableError(err)
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool { return !isTag(tag) || !inRange(versions, tag) })
	if len(tags) == 0 {
		return "", remedy.With(fmt.Errorf("%s has no tag in the range %q", s.name, versions),
			"A range matches tags such as 1.2.3 and v1.2.3; widen it, or write a tag as the version")
	}
	return slices.MaxFunc(tags, func(a, b string) int {
		first, _ := parseRelease(a)
		second, _ := parseRelease(b)
		return cmp.Or(first.Compare(second), cmp.Compare(a, b))
	}), nil
}

func (s *session) tags(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	puller, err := remote.NewPuller(s.options(ctx)...)
	if err != nil {
		return nil, err
	}
	lister, err := puller.Lister(ctx, s.repository)
	if err != nil {
		return nil, err
	}
	var tags []string
	for range maxTagPages {
		if !lister.HasNext() {
			return tags, nil
		}
		page, err := lister.Next(ctx)
		if err != nil {
			return nil, err
		}
		tags = append(tags, page.Tags...)
	}
	return nil, fmt.Errorf("its list of tags has more than %d pages", maxTagPages)
}
