package supply

import (
	"context"

	"mcpm/providers/provenance"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// ResolveModule pins a module with its signatures, so that any machine can check them offline.
func (s *Sources) ResolveModule(ctx context.Context, want stack.Package) (lock.Pinned, error) {
	pinned, err := s.Images().ResolveModule(ctx, want)
	if err != nil {
		return lock.Pinned{}, err
	}
	attached, err := s.Images().ModuleSignatures(ctx, pinned.Pin)
	if err != nil {
		return lock.Pinned{}, err
	}
	var signatures []provenance.Signature
	for _, attachment := range attached {
		signatures = append(signatures, provenance.SignaturesIn(attachment)...)
	}
	file, err := provenance.PackSignatures(signatures, pinned.Pin.Digest)
	if file != nil {
		pinned.Files[provenance.SignaturesFileName] = file
		pinned.Pin.Files = pinned.Files.Digests()
	}
	return pinned, err
}
