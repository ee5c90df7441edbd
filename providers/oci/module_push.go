package oci

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/static"

	"mcpm/providers/source"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// PushModule publishes a module's text as oci:HOST/NAME:TAG, and returns its address by digest. It refuses to
// replace a published release.
func (s *Source) PushModule(ctx context.Context, address string, text []byte) (string, error) {
	reference, isArtifact := strings.CutPrefix(address, sourcePrefix)
	repository, tag := CutVersion(reference)
	if !isArtifact || !isRepository(repository) || !isTag(tag) {
		return "", remedy.With(errors.New("the address does not name a registry, a repository and a tag"),
			"Write it in lowercase, as in oci:registry.example.com/team/module:1.0.0")
	}
	module, err := newArtifact(moduleConfigType, static.NewLayer(text, moduleLayerType), stack.ModuleFileName)
	if err != nil {
		return "", err
	}
	// A registry may refuse to read a repository that does not exist yet, so a failed check does not stop the push.
	if registry, err := s.open(ctx, repository); err == nil {
		moved, err := registry.checkTagMoved(ctx, pinnedImage{
			repository: repository, tag: tag, digest: digestOf(module.manifest),
		})
		if err != nil && !errors.Is(err, source.ErrUnavailable) {
			return "", err
		}
		if moved != nil {
			return "", remedy.With(fmt.Errorf("%s is published already, with other content", reference),
				"Stacks that have locked it would refuse the change. Push it as a new version")
		}
	}
	return s.push(ctx, repository, tag, module)
}
