package supply

import (
	"context"

	"mcpm/providers/source"
	"mcpm/providers/store"
	"mcpm/spec/lock"
)

// puller is a kind whose bytes are kept outside the store, where they can be pruned.
type puller interface {
	Present(ctx context.Context, pin lock.Pin) bool
	Pull(ctx context.Context, pin lock.Pin) error
}

// Complete reports whether all that a pin's tree relies on outside the store is there.
func (s *Supply) Complete(ctx context.Context, pin lock.Pin) bool {
	outside, has := s.kinds[sourceOf(pin).Kind].(puller)
	return !has || outside.Present(ctx, pin)
}

// Install puts a pin's tree into the store under key, and makes it complete.
func (s *Supply) Install(ctx context.Context, trees *store.Store, key string, pinned lock.Pinned, progress source.Progress) error {
	kind, err := s.Kind(pinned.Pin)
	if err != nil {
		return err
	}
	err = trees.Install(key, pinned.Files, func(dir string) error { return kind.Install(ctx, pinned.Pin, pinned.Files, dir, progress) })
	if outside, has := kind.(puller); has && err == nil {
		return outside.Pull(ctx, pinned.Pin)
	}
	return err
}
